MATCH (node:SubnomBlob {_part: $key})
WHERE node.name IS NOT NULL AND node.piece IS NOT NULL
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS deleted
