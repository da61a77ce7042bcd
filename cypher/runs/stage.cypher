MATCH (part:SubnomDraft {key: $part, retired: false})
CREATE (run:SubnomStagedRun)-[:OWNED_BY]->(part)
SET run = $run
RETURN run.id AS id
