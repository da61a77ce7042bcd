MATCH (item)
WHERE none(label IN labels(item) WHERE label STARTS WITH 'Subnom')
