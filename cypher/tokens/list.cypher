MATCH (token:SubnomToken)
RETURN token.id AS id, token.reviewer AS reviewer, token.created AS created
ORDER BY reviewer, created
