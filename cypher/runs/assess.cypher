MATCH (:SubnomDraft {key: $part, retired: false})<-[:OWNED_BY]-(run:SubnomStagedRun)
UNWIND range(0, size($ids) - 1) AS i
MATCH (vertex:SubnomVertex {_part: $graph_key, id: $ids[i]})
CREATE (run)-[:ASSESSED {
  outlier: $labels[i] < 0, community: nullIf($labels[i], -1), score: $scores[i], reason: $reasons[i]
}]->(vertex)
RETURN count(*) AS created
