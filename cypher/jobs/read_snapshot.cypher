MATCH (:SubnomJob {name: $name})-[:LAST_SAW]->(snapshot)
RETURN snapshot.data AS data
