// The write takes the query's lock, so that the revision and the verdicts belong together.
MATCH (query:SubnomQuery {id: $id})
SET query.revision = coalesce(query.revision, '')
WITH query
CALL {
  WITH query
  MATCH (verdict:SubnomVerdict)
  WHERE query.revision <> coalesce($known, '?') AND verdict.query = $id AND verdict.sequence >= $from
  WITH verdict ORDER BY verdict.sequence
  RETURN collect(properties(verdict)) AS verdicts
}
RETURN query.revision AS revision, query.rule AS rule, verdicts
