MATCH (graph:SubnomGraph {name: $name})
RETURN graph.from_files AS files, graph.from_cypher AS cypher
