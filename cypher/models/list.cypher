MATCH (model:SubnomModel)
WHERE $kind IS NULL OR model.kind = $kind
RETURN model.name AS name, model.kind AS kind, model.summary AS summary,
  toString(datetime.truncate('second', model.created)) AS created
ORDER BY name
