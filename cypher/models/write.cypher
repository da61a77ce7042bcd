MATCH (model:SubnomModel {name: $name})
SET model.kind = $kind, model.summary = $summary, model.data = $data, model.created = datetime()
