// Pages by id, so that each batch starts where the last one stopped.
MATCH (vertex:SubnomVertex {_part: $key})
WHERE vertex.id >= $after
WITH vertex ORDER BY vertex._part, vertex.id LIMIT $vertices
WITH collect(vertex) AS page
CALL (page) {
  UNWIND page AS vertex
  MATCH (vertex)-[edge]->()
  WITH edge LIMIT $limit
  DELETE edge
  RETURN count(*) AS deleted
}
RETURN deleted, size(page) AS vertices, page[-1].id AS last
