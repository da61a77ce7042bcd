// For a job that now does something else.
MATCH (job:SubnomJob {name: $name})
SET job.last_success = null, job.since = $since
WITH job
MATCH (job)-[:LAST_SAW]->(snapshot)
DETACH DELETE snapshot
