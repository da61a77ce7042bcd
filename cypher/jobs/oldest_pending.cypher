MATCH (run:SubnomJobRun {delivery: 'pending'})-[:RUN_OF]->(job:SubnomJob {name: $name})
WITH run, job ORDER BY run.started LIMIT 1
RETURN properties(run) AS run, job.webhook AS url, coalesce(run.delivery_failures, 0) AS failures,
  run.sender AS sender, run.sender_host AS host, run.sender_pid AS pid, run.sender_started AS started,
  (timestamp() - run.sent) / 1000 AS silent_seconds
