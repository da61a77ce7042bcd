MATCH (job:SubnomJob)
WHERE $name IS NULL OR job.name = $name
RETURN properties(job) AS job, job.claim AS claim, job.host AS host, job.pid AS pid, job.started AS started,
  (timestamp() - job.heartbeat) / 1000 AS silent_seconds
ORDER BY job.name
