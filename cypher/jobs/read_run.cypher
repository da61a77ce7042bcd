MATCH (run:SubnomJobRun {id: $id})
RETURN properties(run) AS run
