MATCH (node:SubnomVertex|SubnomBlock|SubnomBlob)
WHERE node._part IN $parts
RETURN elementId(node) AS id, labels(node) AS labels, properties(node) AS properties
