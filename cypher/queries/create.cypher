// Returns no row when an earlier attempt already wrote the query.
OPTIONAL MATCH (existing:SubnomQuery {id: $query.id})
WITH existing WHERE existing IS NULL
CREATE (query:SubnomQuery)
SET query = $query
WITH query, COLLECT { MATCH (draft:SubnomDraft) RETURN draft.key } AS hidden
CALL (query, hidden) {
  UNWIND $scope_keys AS key
  MATCH (scope:SubnomBlock {key: key})
  WHERE NOT scope._part IN hidden
  CREATE (query)-[:SCOPE]->(scope)
}
CALL (query, hidden) {
  UNWIND $example_keys AS key
  MATCH (example:SubnomBlock {key: key})
  WHERE NOT example._part IN hidden
  CREATE (query)-[:EXAMPLE]->(example)
}
RETURN query.id AS id
