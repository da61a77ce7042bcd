MERGE (graph:SubnomGraph {name: $graph.name})
SET graph = $graph
