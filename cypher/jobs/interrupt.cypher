MATCH (run:SubnomJobRun {id: $id})-[:RUN_OF]->(job)
WHERE run.status = 'running'
SET run.status = 'interrupted', run.message = $message, job.last_status = 'interrupted'
