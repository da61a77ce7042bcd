// Returns the id of the job that has the name afterwards.
MERGE (job:SubnomJob {name: $job.name})
ON CREATE SET job = $job
RETURN job.id AS id
