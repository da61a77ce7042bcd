MATCH (job:SubnomJob {name: $name})
MATCH (run:SubnomJobRun {id: job.last_success})
RETURN properties(run) AS run
