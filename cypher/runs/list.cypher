// A run that has lost its hierarchy is waiting to be swept.
MATCH (run:SubnomRun)-[:COMMUNITIES]->(:SubnomHierarchy)
WHERE ($graph IS NULL OR run.graph = $graph) AND ($id IS NULL OR run.id = $id)
RETURN properties(run) AS run
ORDER BY run.created DESC
