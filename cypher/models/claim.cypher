// Creates the model or locks the one that has its name. `kind` is null for a new one.
MERGE (model:SubnomModel {name: $name})
SET model._lock = true REMOVE model._lock
RETURN model.kind AS kind
