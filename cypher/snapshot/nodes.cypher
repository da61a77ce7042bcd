MATCH (item)
WHERE none(label IN labels(item) WHERE label STARTS WITH 'Subnom')
  AND ($labels = [] OR any(label IN labels(item) WHERE label IN $labels))
