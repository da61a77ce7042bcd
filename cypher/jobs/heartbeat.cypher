MATCH (job:SubnomJob {name: $name})
SET job.name = $name
WITH job
WHERE job.claim = $claim
SET job.heartbeat = timestamp()
