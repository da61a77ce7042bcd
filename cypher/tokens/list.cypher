MATCH (token:SubnomToken)
RETURN token.id AS id, token.reviewer AS reviewer, token.created AS created,
  coalesce(token.role, 'reviewer') AS role
ORDER BY reviewer, created
