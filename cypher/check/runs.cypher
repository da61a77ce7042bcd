MATCH (run:SubnomRun)-[:OWNED_BY]->(part:SubnomPart)
WHERE NOT part:SubnomDraft
WITH run, COUNT { (run)-[:ASSESSED]->() } AS assessed
WHERE assessed <> run.vertices OR NOT EXISTS { (run)-[:COMMUNITIES]->() }
RETURN 'Run ' + run.id + ' lacks its hierarchy or some of its vertices.' AS problem
