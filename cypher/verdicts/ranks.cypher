// The caller holds the query's lock. A list can hold nulls only outside `collect`, so each row is a list.
MATCH (query:SubnomQuery {id: $id})
RETURN query.notes AS notes, COLLECT {
  MATCH (query)-[nomination:NOMINATES]->()
  RETURN [nomination.rank, nomination.probability, nomination.answer, nomination.partner]
  ORDER BY nomination.first_rank
} AS rows
