MATCH (token:SubnomToken {hash: $hash})
RETURN token.reviewer AS reviewer, coalesce(token.role, 'reviewer') AS role
