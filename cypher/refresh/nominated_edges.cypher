MATCH (query:SubnomQuery)-[nomination:NOMINATES]->(block:SubnomBlock)
WHERE query.id IN $queries AND block._part IN $hierarchy_keys
  AND (size(nomination.edges) > 0 OR nomination.first_edges IS NOT NULL)
RETURN elementId(nomination) AS handle, nomination.edges AS edges, nomination.first_edges AS first_edges
