// A new webhook gets what the old one refused, at once. With none, nothing waits for one.
MATCH (job:SubnomJob {name: $name})
SET job.webhook = $url
WITH job
MATCH (run:SubnomJobRun)-[:RUN_OF]->(job)
WHERE run.delivery IN ['pending', 'refused']
SET run.delivery = CASE WHEN $url IS NOT NULL THEN 'pending' END
REMOVE run.delivery_error, run.delivery_failures
