MATCH (graph:SubnomGraph)
WHERE $name IS NULL OR graph.name = $name
RETURN properties(graph) AS graph,
  [(hierarchy:SubnomHierarchy)-[:SUBNOM_OF]->(graph) | properties(hierarchy)] AS hierarchies
ORDER BY graph.name
