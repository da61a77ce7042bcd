// Takes the query's lock, and writes only if nothing was written since the caller's revision.
// The locking SET must not read the node: while it waits, that kind blocks new relationships, which deadlocks.
MATCH (query:SubnomQuery {id: $id})
SET query.id = $id
WITH query
WHERE coalesce(query.revision, '') = $known
SET query.revision = $revision, query.rule = $rule
WITH query
CALL {
  WITH query
  UNWIND $flags AS flag
  MATCH (verdict:SubnomVerdict {query: $id, sequence: flag[0]})
  SET verdict.current = flag[1]
}
CALL {
  WITH query
  UNWIND $rows AS row
  CREATE (verdict:SubnomVerdict)-[:FOR]->(query)
  SET verdict = row.properties
  WITH query, verdict, row
  CALL {
    WITH query, row
    MATCH (subject:SubnomVertex {_part: query.graph_key, id: row.properties.vertex}) RETURN subject
    UNION ALL
    WITH query, row
    WITH query, row WHERE row.properties.vertex IS NULL
    MATCH (query)-[:NOMINATES {first_rank: row.properties.first_ranks[0]}]->(subject) RETURN subject
  }
  CREATE (verdict)-[:ABOUT]->(subject)
}
CALL {
  WITH query
  MATCH (query)-[nomination:NOMINATES]->()
  WITH nomination, nomination.first_rank - 1 AS i
  WHERE nomination.rank <> $ranks[i] OR coalesce(nomination.probability, nomination.score) <> $values[i]
    OR coalesce(nomination.answer, '') <> coalesce($answers[i], '')
  SET nomination.rank = $ranks[i], nomination.answer = $answers[i],
    nomination += CASE WHEN nomination.score IS NULL THEN {probability: $values[i]} ELSE {score: $values[i]} END
}
RETURN query.revision AS revision
