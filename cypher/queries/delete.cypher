MATCH (query:SubnomQuery)
WHERE query.id IN $ids
CALL (query) {
  MATCH (query)<-[:SUBNOM_FOR]-(verdict:SubnomVerdict)
  DETACH DELETE verdict
}
DETACH DELETE query
