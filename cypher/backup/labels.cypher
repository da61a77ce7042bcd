CALL db.labels() YIELD label
WHERE label =~ 'Subnom[A-Za-z]*'
RETURN label
ORDER BY label
