MATCH (job:SubnomJob)
RETURN job.name AS name, job.query AS query, job.address AS address
ORDER BY name
