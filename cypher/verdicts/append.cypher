// Takes the query's lock, and writes only if nothing was written since the caller's revision.
// The locking SET must not read the node: while it waits, that kind blocks new relationships, which deadlocks.
MATCH (query:SubnomQuery {id: $id})
SET query._lock = true REMOVE query._lock
WITH query
WHERE coalesce(query.revision, '') = $known
SET query.revision = $revision, query.rule = $rule, query.pending = $pending,
  query.notes = coalesce($notes, query.notes)
WITH query
CALL () {
  UNWIND $flags AS flag
  MATCH (verdict:SubnomVerdict {query: $id, sequence: flag[0]})
  SET verdict.current = flag[1]
}
CALL (query) {
  UNWIND $rows AS row
  CREATE (verdict:SubnomVerdict)-[:SUBNOM_FOR]->(query)
  SET verdict = row.properties
  WITH verdict, row
  CALL (query, row) {
    MATCH (graph:SubnomGraph {name: row.vertex[0]})
    WITH graph, row.vertex[1] AS id
    /*vertices/find*/
    RETURN vertex AS subject
    UNION ALL
    MATCH (query)-[:NOMINATES {first_rank: row.properties.first_ranks[0]}]->(subject)
    WHERE row.vertex IS NULL
    RETURN subject
  }
  CREATE (verdict)-[:SUBNOM_ABOUT]->(subject)
  SET verdict.gone = subject:SubnomGone OR subject:SubnomBlock AND subject.size = 0
}
CALL (query) {
  MATCH (query)-[nomination:NOMINATES]->()
  WITH nomination, nomination.first_rank - 1 AS i
  WHERE nomination.rank <> $ranks[i] OR coalesce(nomination.probability, nomination.score, -1) <> coalesce($values[i], -1)
    OR coalesce(nomination.answer, '') <> coalesce($answers[i], '')
    OR coalesce(nomination.partner, '') <> coalesce($partners[i], '')
  SET nomination.rank = $ranks[i], nomination.answer = $answers[i], nomination.partner = $partners[i],
    nomination += CASE WHEN nomination.score IS NULL THEN {probability: $values[i]} ELSE {score: $values[i]} END
}
RETURN query.revision AS revision
