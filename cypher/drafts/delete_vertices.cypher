MATCH (node:SubnomVertex {_part: $key})
WHERE node.id IS NOT NULL
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS deleted
