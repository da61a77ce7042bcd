MATCH (query:SubnomQuery)
WHERE $key IN query.example_graph_keys
RETURN query.id AS id, query.examples AS examples, query.example_graph_keys AS keys
