MATCH (model:SubnomModel {name: $name})
RETURN model.kind AS kind, model.data AS data
