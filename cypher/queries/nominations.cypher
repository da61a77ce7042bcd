// The write takes the query's lock, so that the ranks all come from before a verdict or all from after it.
MATCH (query:SubnomQuery {id: $id})
SET query.id = $id
WITH query
MATCH (query)-[nomination:NOMINATES]->(target)
WHERE nomination.rank <= $top
WITH nomination, target ORDER BY nomination.rank
RETURN collect(nomination {
  .*, name: CASE WHEN target:SubnomBlock THEN target.address ELSE target.id END,
  size: CASE WHEN target:SubnomBlock THEN target.size END
}) AS nominations
