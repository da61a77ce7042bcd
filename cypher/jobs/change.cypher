// Taking the claim away keeps a run with the old settings from publishing.
MATCH (job:SubnomJob {name: $job.name})
SET job.name = job.name
WITH job, job.id AS id, job.created AS created, job.last_status AS last_status, job.last_success AS last_success
SET job = $job, job.id = id, job.created = created, job.last_status = last_status, job.last_success = last_success
