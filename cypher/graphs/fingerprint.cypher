MATCH (graph:SubnomGraph {key: $key})
RETURN graph.fingerprint AS fingerprint
