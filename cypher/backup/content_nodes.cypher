MATCH (node:SubnomVertex|SubnomBlock|SubnomBlob)
WHERE node._part IN $parts
RETURN id(node) AS id, labels(node) AS labels, properties(node) AS properties
