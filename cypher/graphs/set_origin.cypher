MATCH (graph:SubnomGraph {key: $key})
SET graph.from_files = $files, graph.from_cypher = $cypher
