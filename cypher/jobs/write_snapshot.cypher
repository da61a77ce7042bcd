MATCH (job:SubnomJob {name: $name})
MERGE (job)-[:LAST_SAW]->(snapshot:SubnomSnapshot {job: $name})
SET snapshot.data = $data
