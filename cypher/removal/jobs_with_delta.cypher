MATCH (job:SubnomJob)
MATCH (:SubnomQuery {id: job.query, delta: $delta})
RETURN job.name AS name
ORDER BY name
