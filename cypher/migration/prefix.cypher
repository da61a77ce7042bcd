// A type and the label that it starts from take the place of the markers. The user's own are left alone.
MATCH (source:/*LABEL*/)-[old:/*TYPE*/]->(target)
WHERE any(label IN labels(target) WHERE label STARTS WITH 'Subnom')
CALL (source, old, target) {
  CREATE (source)-[prefixed:SUBNOM_/*TYPE*/]->(target)
  SET prefixed = properties(old)
  DELETE old
} IN TRANSACTIONS OF 10000 ROWS
