// A row per node, which streams several times faster than a row per relationship.
MATCH (node:SubnomVertex|SubnomBlock|SubnomBlob)
WHERE node._part IN $parts
RETURN elementId(node) AS id,
  [(node)-[link]->(other) WHERE other._part IN $parts | [type(link), elementId(other), properties(link)]] AS links
