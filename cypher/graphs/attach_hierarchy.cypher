MATCH (graph:SubnomGraph {key: $hierarchy.graph_key})
MATCH (root:SubnomBlock {key: $root_key, _part: $hierarchy.key})
CREATE (root)<-[:SUBNOM_ROOT]-(hierarchy:SubnomHierarchy)-[:SUBNOM_OF]->(graph)
SET hierarchy = $hierarchy
