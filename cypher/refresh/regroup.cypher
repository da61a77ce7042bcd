// Each vertex leaves its block of this hierarchy, if it has one, and joins another.
UNWIND range(0, size($ids) - 1) AS i
MATCH (vertex:SubnomVertex {_part: $vertex_part, id: $ids[i]})
CALL (vertex) {
  MATCH (vertex)-[membership:SUBNOM_IN]->(old)
  WHERE old._part = $part
  DELETE membership
}
MATCH (block:SubnomBlock {key: $keys[i], _part: $part})
USING INDEX block:SubnomBlock(key)
CREATE (vertex)-[:SUBNOM_IN]->(block)
