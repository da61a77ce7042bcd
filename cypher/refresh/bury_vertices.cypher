// What queries, verdicts and runs point at stays, with its id and none of its data.
// It stays linked to its estimated and found blocks, which it rejoins if it comes back.
MATCH (part:SubnomPart {key: $part})
UNWIND $rows AS row
MERGE (vertex:SubnomVertex {_part: $vertex_part, id: row.id})
WITH part, row, vertex
CALL (vertex) {
  MATCH (vertex)-[membership:SUBNOM_IN]->(block)
  WHERE block._part = $part
  DELETE membership
}
REMOVE vertex:SubnomVertex
SET vertex:SubnomGone, vertex = {id: row.id, graph: $graph, _vertex: row.vertex, node_key: row.node_key}
CREATE (vertex)-[:SUBNOM_OWNED_BY]->(part)
