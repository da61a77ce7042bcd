MATCH (run:SubnomJobRun)-[:RUN_OF]->(job:SubnomJob)
WHERE ($name IS NULL OR job.name = $name) AND ($statuses = [] OR run.status IN $statuses)
WITH run ORDER BY run.started DESC LIMIT $limit
RETURN properties(run) AS run
