// The write takes the query's lock, so that the ranks all come from before a verdict or all from after it.
MATCH (query:SubnomQuery {id: $id})
SET query._lock = true REMOVE query._lock
WITH query
RETURN COLLECT {
  MATCH (query)-[n:NOMINATES]->(target)
  WITH target, target:SubnomBlock AS is_block, CASE WHEN $reviewed THEN properties(n) ELSE n {
    .*, rank: n.first_rank, probability: n.first_probability, score: n.first_score, partner: n.first_partner,
    answer: null
  } END AS row
  WHERE row.rank <= $top
  RETURN row {
    .*, block: CASE WHEN is_block THEN target.address END,
    vertex: CASE WHEN NOT is_block THEN coalesce(target._vertex, target.id) END,
    gone_vertices: CASE WHEN row.exact IS NOT NULL THEN COUNT { (target)<-[:SUBNOM_IN]-(:SubnomGone) } END,
    graph: target.graph, size: coalesce(row.size, CASE WHEN is_block THEN target.size ELSE 1 END)
  } AS nomination
  ORDER BY nomination.rank
} AS nominations
