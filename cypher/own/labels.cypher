CALL db.labels() YIELD label
WHERE NOT label STARTS WITH 'Subnom'
RETURN label
