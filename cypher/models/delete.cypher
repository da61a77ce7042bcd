MATCH (model:SubnomModel {name: $name})
DELETE model
RETURN count(*) AS deleted
