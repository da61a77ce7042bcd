MATCH (source)-[relationship]->(target)
WHERE ($types = [] OR type(relationship) IN $types)
  AND all(node IN [source, target] WHERE
    none(label IN labels(node) WHERE label STARTS WITH 'Subnom')
    AND ($labels = [] OR any(label IN labels(node) WHERE label IN $labels)))
RETURN relationship
