MATCH (vertex:SubnomGone {graph: $graph, id: $id})
RETURN vertex.id AS id
