MATCH (part:SubnomPart)
WHERE NOT part.retired
RETURN collect(DISTINCT part.graph_key) AS keys
