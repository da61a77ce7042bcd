// The write comes first, so that the claim is read under the lock. Silence is timed by the database's clock.
MATCH (job:SubnomJob {name: $name})
SET job._lock = true
REMOVE job._lock
RETURN properties(job) AS job, job.claim AS claim, job.host AS host, job.pid AS pid, job.started AS started,
  (timestamp() - job.heartbeat) / 1000 AS silent_seconds
