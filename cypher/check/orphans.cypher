MATCH (node:SubnomVertex|SubnomBlock|SubnomBlob)
WITH node._part AS key, count(*) AS nodes
WHERE NOT EXISTS { (:SubnomPart {key: key}) }
RETURN toString(nodes) + ' nodes belong to part ' + coalesce(key, 'null') + ', which does not exist.' AS problem
