// A copy that something still points at keeps its id, and loses its data.
CALL () {
  MATCH (vertex:SubnomVertex {_part: $key}) WHERE vertex.id IS NOT NULL RETURN vertex
  UNION ALL
  MATCH (:SubnomPart {key: $key})<-[:OWNED_BY|SUBNOM_OWNED_BY]-(vertex:SubnomGone) RETURN vertex
}
WITH collect(vertex) AS copies
UNWIND copies AS vertex
CALL (vertex) {
  WITH coalesce(vertex._vertex, vertex.id) AS id, EXISTS { (vertex)--() } AS wanted
  FOREACH (_ IN CASE WHEN wanted THEN [1] END |
    SET vertex = {
      _part: vertex._part, graph: vertex.graph, id: $prefix + id, _vertex: CASE WHEN $prefix <> '' THEN id END,
      node_key: CASE WHEN vertex:SubnomGone THEN vertex.node_key END
    }
  )
  FOREACH (_ IN CASE WHEN NOT wanted THEN [1] END | DELETE vertex)
} IN TRANSACTIONS OF 10000 ROWS
