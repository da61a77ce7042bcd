// Taking the claim away keeps a run with the old settings from publishing.
MATCH (job:SubnomJob {name: $job.name})
SET job._lock = true
REMOVE job._lock
WITH job, job {.id, .created, .last_status, .last_success, .webhook, .since} AS lasting
SET job = $job
SET job += lasting
