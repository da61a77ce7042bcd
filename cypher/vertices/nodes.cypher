MATCH (graph:SubnomGraph {key: $key})
RETURN graph.name AS name, graph.native_part AS native_part, graph.own AS own
