MATCH (query:SubnomQuery)-[nomination:NOMINATES]->(block:SubnomBlock)
WHERE query.id IN $queries AND nomination.edges IS NOT NULL AND block._part IN $hierarchy_keys
RETURN elementId(nomination) AS handle, nomination.edges AS edges, nomination.first_edges AS first_edges
