MATCH (part:SubnomDraft {key: $part, retired: false})
CREATE (run:SubnomStagedRun)-[:SUBNOM_OWNED_BY]->(part)
SET run = $run
RETURN run.id AS id
