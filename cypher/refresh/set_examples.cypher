MATCH (query:SubnomQuery {id: $id})
SET query.first_examples = coalesce(query.first_examples, query.examples), query.examples = $examples
