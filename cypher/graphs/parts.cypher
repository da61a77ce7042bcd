MATCH (part:SubnomPart {graph_key: $key})
RETURN collect(part.key) AS keys
