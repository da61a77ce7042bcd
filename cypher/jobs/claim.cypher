MATCH (job:SubnomJob {name: $name})
SET job += $runner, job.claim = $run.id, job.heartbeat = timestamp(), job.last_status = 'running',
  job.deaths = $deaths
CREATE (run:SubnomJobRun)-[:RUN_OF]->(job)
SET run = $run
