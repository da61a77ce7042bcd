// Quoted labels take the place of the marker: as a parameter, they would mean a scan of every node.
MATCH (item:/*LABELS*/)
WHERE none(label IN labels(item) WHERE label STARTS WITH 'Subnom')
