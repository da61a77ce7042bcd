// The write takes the query's lock, so that the revision and the verdicts belong together.
MATCH (query:SubnomQuery {id: $id})
SET query._lock = true REMOVE query._lock
WITH query, coalesce(query.revision, '') AS revision
CALL (revision) {
  MATCH (verdict:SubnomVerdict)
  WHERE revision <> coalesce($known, '?') AND verdict.query = $id AND verdict.sequence >= $from
  WITH verdict ORDER BY verdict.sequence
  RETURN collect(properties(verdict)) AS verdicts
}
RETURN revision, query.rule AS rule, verdicts,
  coalesce(query.pending, false) AS pending, coalesce(query.searches, 0) AS searches
