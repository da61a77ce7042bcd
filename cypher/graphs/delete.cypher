MATCH (graph:SubnomGraph {key: $key})
DETACH DELETE graph
