MATCH (:SubnomDraft {key: $part, retired: false})<-[:OWNED_BY]-(run:SubnomStagedRun)
UNWIND range(0, size($ids) - 1) AS i
MATCH (vertex:SubnomVertex {_part: $graph_key, id: $ids[i]})
CREATE (run)-[:ASSESSED {
  outlier: $labels[i] = -1, community: CASE WHEN $labels[i] >= 0 THEN $labels[i] END,
  score: $scores[i], reason: $reasons[i]
}]->(vertex)
RETURN count(*) AS created
