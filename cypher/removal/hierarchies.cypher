MATCH (hierarchy:SubnomHierarchy) WHERE hierarchy.key IN $keys
MATCH (graph:SubnomGraph {key: hierarchy.graph_key})
RETURN graph.name AS graph, hierarchy.name AS hierarchy
