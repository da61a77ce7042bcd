MATCH (hierarchy:SubnomHierarchy)
OPTIONAL MATCH (hierarchy)-[:SUBNOM_OF]->(graph:SubnomGraph {key: hierarchy.graph_key})
WITH hierarchy, graph, COUNT {
  MATCH (hierarchy)-[:SUBNOM_ROOT]->()<-[:SUBNOM_PART_OF*]-(block:SubnomBlock)
  WHERE NOT EXISTS { (:SubnomDraft {key: block._part}) }
} AS blocks
WHERE graph IS NULL OR NOT EXISTS { (hierarchy)-[:SUBNOM_ROOT]->() } OR blocks <> hierarchy.blocks
RETURN 'Hierarchy ' + hierarchy.name + ' of ' + coalesce(graph.name, 'no graph') + ' has ' + toString(blocks)
  + ' of its ' + toString(hierarchy.blocks) + ' blocks.' AS problem
