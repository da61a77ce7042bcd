MATCH (node:SubnomBlock {_part: $key})
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS deleted
