MATCH (token:SubnomToken)
WHERE $name IN [token.id, token.reviewer]
DELETE token
RETURN count(*) AS deleted
