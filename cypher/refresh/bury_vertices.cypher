// What queries, verdicts and runs point at stays, with its id and none of its data.
// It stays linked to its estimated and found blocks, which it rejoins if it comes back.
MATCH (part:SubnomPart {key: $part})
UNWIND $rows AS row
MATCH (vertex:SubnomVertex {_part: $part, id: row.id})
CALL (vertex) {
  MATCH (vertex)-[membership:IN]->(block)
  WHERE block._part = $part
  DELETE membership
}
REMOVE vertex:SubnomVertex
SET vertex:SubnomGone, vertex = {id: row.id, graph: vertex.graph, node_key: row.node_key}
CREATE (vertex)-[:OWNED_BY]->(part)
