MATCH (:SubnomDraft {key: $part, retired: false})
MATCH (:SubnomPart {key: $run_part})<-[:SUBNOM_OWNED_BY]-(run:SubnomStagedRun|SubnomRun)
UNWIND range(0, size($ids) - 1) AS i
MATCH (vertex:SubnomVertex {_part: $vertex_part, id: $ids[i]})
CREATE (run)-[:ASSESSED {
  outlier: $labels[i] = -1, community: CASE WHEN $labels[i] >= 0 THEN $labels[i] END,
  score: $scores[i], reason: $reasons[i]
}]->(vertex)
RETURN count(*) AS created
