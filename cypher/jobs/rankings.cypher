// The queries that a job has made and that are still stored, oldest first.
MATCH (run:SubnomJobRun)-[:RUN_OF]->(job:SubnomJob {name: $name})
WHERE run.started >= job.since
MATCH (query:SubnomQuery {id: run.query})
RETURN query.id AS id
ORDER BY run.started
