MATCH (job:SubnomJob)
WHERE $name IS NULL OR job.name = $name
RETURN properties(job) AS job
ORDER BY job.name
