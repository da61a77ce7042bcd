// A packed graph has nodes only for the vertices of candidates that a search found.
MATCH (hierarchy:SubnomHierarchy)-[:SUBNOM_OF]->(graph:SubnomGraph)
WHERE graph.native_part IS NOT NULL OR hierarchy.method = 'grown'
MATCH (block:SubnomBlock {_part: hierarchy.key, children: 0})
WHERE block.members IS NOT NULL AND COUNT { (block)<-[:SUBNOM_IN]-(:SubnomVertex) } <> block.size
RETURN 'Block ' + block.address + ' is not linked to its ' + toString(block.size) + ' vertices.' AS problem
