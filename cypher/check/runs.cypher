// Only a graph that has been native from the start links a run to every vertex that it has had.
MATCH (run:SubnomRun)-[:SUBNOM_OWNED_BY]->(part:SubnomPart)
WHERE NOT part:SubnomDraft
WITH run, COUNT { (run)-[:ASSESSED]->() } AS assessed, EXISTS { (:SubnomGraph {native_part: run.graph_key}) } AS native
WHERE CASE WHEN native THEN assessed <> run.vertices ELSE assessed < run.outliers END
  OR NOT EXISTS { (run)-[:COMMUNITIES]->() }
RETURN 'Run ' + run.id + ' lacks its hierarchy or some of its vertices.' AS problem
