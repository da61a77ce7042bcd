MATCH (:SubnomPart {key: $part})<-[:SUBNOM_OWNED_BY]-(run:SubnomStagedRun)
MATCH (hierarchy:SubnomHierarchy {graph_key: run.graph_key, name: run.id})
REMOVE run:SubnomStagedRun
SET run:SubnomRun
CREATE (run)-[:COMMUNITIES]->(hierarchy)
RETURN run.id AS id
