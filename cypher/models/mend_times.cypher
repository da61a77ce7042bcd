// A restore in format 1 gave times the named zone UTC, which Neo4j prints as `Z[UTC]`.
MATCH (model:SubnomModel)
WHERE model.created.timezone = 'UTC'
SET model.created = datetime({datetime: model.created, timezone: 'Z'})
