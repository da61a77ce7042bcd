MATCH (part:SubnomPart)
WHERE NOT part:SubnomDraft AND NOT EXISTS { (:SubnomGraph {key: part.graph_key}) }
RETURN 'Part ' + part.key + ' is published but belongs to no graph.' AS problem
