MATCH (query:SubnomQuery {graph_key: $key})
RETURN query.id AS id, query.settings AS settings
