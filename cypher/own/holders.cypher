MATCH (node)
WHERE any(name IN $properties WHERE node[name] IS NOT NULL)
  AND none(label IN labels(node) WHERE label STARTS WITH 'Subnom')
RETURN collect(elementId(node)) AS element_ids
