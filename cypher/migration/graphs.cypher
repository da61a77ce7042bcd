// A graph has `own` once it is in format 3. Format 1 kept no source, but gave each copy an element_id.
MATCH (graph:SubnomGraph)
WHERE graph.own IS NULL
RETURN graph.key AS key, graph.name AS name, graph.kind AS kind, graph.from_cypher AS cypher,
  coalesce(graph.clearing, graph.from_files IS NULL AND EXISTS {
    MATCH (vertex:SubnomVertex {_part: graph.key}) WHERE vertex.id IS NOT NULL AND vertex.element_id IS NOT NULL
  }) AS own
