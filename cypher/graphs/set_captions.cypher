MATCH (graph:SubnomGraph {key: $key})
SET graph.captions = $captions
