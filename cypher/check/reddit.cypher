MATCH (graph:SubnomGraph {kind: 'reddit'})
OPTIONAL MATCH (state:SubnomReddit {graph_key: graph.key})
OPTIONAL MATCH (part:SubnomPart {graph_key: graph.key})
WHERE NOT part:SubnomDraft
OPTIONAL MATCH (block:SubnomBlock {_part: part.key, level: 2})
WITH graph, state, sum(block.size) AS vertices, count(CASE
  WHEN block.native AND block.size <> COUNT {
    MATCH (block)<-[:SUBNOM_IN]-(vertex) WHERE NOT EXISTS { (:SubnomDraft {key: vertex._part}) }
  } THEN 1
END) AS incomplete
WHERE state IS NULL OR vertices <> graph.vertices OR incomplete > 0
RETURN 'Reddit graph ' + graph.name + ' lacks its state, some of its blocks or some of their vertices.' AS problem
