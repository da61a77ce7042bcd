MATCH (job:SubnomJob {name: $name})
MERGE (job)-[:LAST_SAW]->(snapshot:SubnomSnapshot)
SET snapshot.data = $data
