MATCH (query:SubnomQuery {id: $id})
SET query.examples = $examples
