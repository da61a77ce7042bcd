// The vertices of a packed graph are not linked to their blocks until they are removed.
UNWIND $groups AS group
MATCH (block:SubnomBlock {key: group.key, _part: $part})
USING INDEX block:SubnomBlock(key)
UNWIND group.ids AS id
MATCH (vertex:SubnomGone {graph: $graph, id: id})
MERGE (vertex)-[:SUBNOM_IN]->(block)
