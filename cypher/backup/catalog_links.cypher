// From a node of the catalog to anything that is saved, and to it from a part's contents.
UNWIND $ids AS id
MATCH (node) WHERE elementId(node) = id
CALL (node) {
  MATCH (node)-[link]->(other)
  WHERE elementId(other) IN $ids OR other._part IN $parts
  RETURN link
  UNION ALL
  MATCH (node)<-[link]-(other:SubnomVertex|SubnomBlock|SubnomBlob)
  WHERE other._part IN $parts
  RETURN link
}
RETURN type(link) AS type, elementId(startNode(link)) AS source, elementId(endNode(link)) AS target,
  properties(link) AS properties
