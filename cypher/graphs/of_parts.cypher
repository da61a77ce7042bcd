MATCH (part:SubnomPart)
WHERE part.key IN $keys AND NOT part:SubnomDraft
MATCH (graph:SubnomGraph {key: part.graph_key})
RETURN part.key AS part, graph.name AS name
