MATCH (rename:SubnomRename {graph_key: $graph_key})
RETURN properties(rename) AS rename
ORDER BY rename.time
