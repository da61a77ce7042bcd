MATCH (job:SubnomJob {name: $name})
SET job._lock = true
REMOVE job._lock
WITH job
WHERE job.claim = $claim
SET job.heartbeat = timestamp()
