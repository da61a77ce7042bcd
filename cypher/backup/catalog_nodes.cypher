// One of the store's own labels takes the place of the marker.
MATCH (node:/*LABEL*/)
WHERE NOT node:SubnomDraft AND NOT EXISTS { (node)-[:SUBNOM_OWNED_BY]->(:SubnomDraft) }
RETURN elementId(node) AS id, labels(node) AS labels, properties(node) AS properties
