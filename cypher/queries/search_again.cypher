// Takes the query's lock, and returns no row if another search was written since the caller's began.
MATCH (query:SubnomQuery {id: $id})
SET query._lock = true REMOVE query._lock
WITH query
WHERE coalesce(query.searches, 0) = $query.searches - 1
SET query += $query
WITH query
CALL (query) {
  MATCH (query)-[nomination:NOMINATES]->()
  WHERE nomination.search_probability IS NOT NULL
  SET nomination.search_probability = $chances[nomination.first_rank - 1]
}
RETURN query.id AS id
