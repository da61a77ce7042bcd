MATCH (hierarchy:SubnomHierarchy {key: $key})-[:SUBNOM_OF]->(graph:SubnomGraph {key: $key})
SET graph.vertices = $vertices, graph.edges = $edges, graph.fingerprint = $fingerprint, graph.revision = $revision,
  hierarchy.blocks = $blocks
