// Takes the query's lock, and returns no row if another search was written since the caller's began.
MATCH (query:SubnomQuery {id: $id})
SET query._lock = true REMOVE query._lock
WITH query
WHERE coalesce(query.searches, 0) = $query.searches - 1
SET query += $query
WITH query
CALL (query) {
  MATCH (query)-[nomination:NOMINATES]->()
  WITH nomination, $rows[nomination.first_rank - 1] AS row
  // What a refresh remembered of the old edges does not hold for others.
  SET nomination += CASE WHEN nomination.edges = row.edges THEN {} ELSE {first_edges: null, gone_edges: null} END
  SET nomination += row
}
RETURN query.id AS id
