// With no webhook, nothing waits for one.
MATCH (job:SubnomJob {name: $name})
SET job.webhook = $url
WITH job
WHERE $url IS NULL
MATCH (run:SubnomJobRun {delivery: 'pending'})-[:RUN_OF]->(job)
REMOVE run.delivery, run.delivery_error
