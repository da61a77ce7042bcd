// From a node of the catalog to anything that is saved, and to it from a part's contents.
UNWIND $ids AS id
MATCH (node) WHERE id(node) = id
CALL {
  WITH node
  MATCH (node)-[link]->(other)
  WHERE id(other) IN $ids OR other._part IN $parts
  RETURN link
  UNION ALL
  WITH node
  MATCH (node)<-[link]-(other:SubnomVertex|SubnomBlock|SubnomBlob)
  WHERE other._part IN $parts
  RETURN link
}
RETURN type(link) AS type, id(startNode(link)) AS source, id(endNode(link)) AS target, properties(link) AS properties
