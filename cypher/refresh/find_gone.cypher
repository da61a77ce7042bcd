MATCH (graph:SubnomGraph {name: $graph})
MATCH (vertex:SubnomGone {graph: $graph, id: CASE WHEN graph.own THEN $graph + ':' + $id ELSE $id END})
RETURN vertex.id AS id
