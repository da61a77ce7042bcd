MATCH (graph:SubnomGraph)
WHERE NOT EXISTS { MATCH (part:SubnomPart {key: graph.key}) WHERE NOT part:SubnomDraft }
  OR NOT EXISTS { (:SubnomHierarchy {name: 'given'})-[:SUBNOM_OF]->(graph) }
RETURN 'Graph ' + graph.name + ' lacks its published data or its given hierarchy.' AS problem
