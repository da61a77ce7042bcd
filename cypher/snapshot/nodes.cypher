MATCH (node)
WHERE none(label IN labels(node) WHERE label STARTS WITH 'Subnom')
  AND ($labels = [] OR any(label IN labels(node) WHERE label IN $labels))
RETURN node
