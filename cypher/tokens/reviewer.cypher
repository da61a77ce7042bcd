MATCH (token:SubnomToken {hash: $hash})
RETURN token.reviewer AS reviewer
