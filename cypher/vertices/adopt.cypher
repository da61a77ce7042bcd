// The graph has been unpacked into $part. Whatever pointed at the nodes that stood in now points there.
MATCH (graph:SubnomGraph {key: $graph_key})
SET graph.native_part = $part
WITH graph
MATCH (former:SubnomVertex {_part: $graph_key})
WHERE former.id IS NOT NULL
OPTIONAL MATCH (vertex:SubnomVertex {_part: $part, id: former.id})
CALL (former, vertex) {
  MATCH (other)-[old:NOMINATES|SUBNOM_ABOUT]->(former)
  WHERE vertex IS NOT NULL
  CREATE (other)-[moved:$(type(old))]->(vertex)
  SET moved = properties(old)
}
CALL (former, vertex) {
  MATCH (former)-[:SUBNOM_IN]->(block)
  WHERE vertex IS NOT NULL AND NOT block._part IN $linked
  CREATE (vertex)-[:SUBNOM_IN]->(block)
}
DETACH DELETE former
