MATCH (query:SubnomQuery)
WHERE $key IN query.example_graph_keys
RETURN query.id AS id, coalesce(query.first_examples, query.examples) AS first, query.examples AS examples,
  query.example_graph_keys AS keys
