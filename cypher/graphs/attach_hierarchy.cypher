MATCH (graph:SubnomGraph {key: $hierarchy.graph_key})
MATCH (root:SubnomBlock {key: $root_key, _part: $hierarchy.key})
CREATE (root)<-[:ROOT]-(hierarchy:SubnomHierarchy)-[:OF]->(graph)
SET hierarchy = $hierarchy
