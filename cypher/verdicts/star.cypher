MATCH (vertex:SubnomVertex {_part: $graph_key, id: $id})
CALL {
  WITH vertex
  MATCH (vertex)-[edge]-(other:SubnomVertex)
  WHERE $edges AND other._part = $graph_key
  RETURN collect(other.id) AS others, collect(coalesce(edge.weight, 1.0)) AS weights
}
RETURN properties(vertex) AS properties, others, weights
