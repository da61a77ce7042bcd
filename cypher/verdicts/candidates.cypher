MATCH (:SubnomQuery {id: $id})-[nomination:NOMINATES]->(target)
WITH nomination, target ORDER BY nomination.first_rank
RETURN collect(CASE WHEN target:SubnomBlock THEN target.address ELSE target.id END) AS names,
  collect(coalesce(nomination.first_probability, nomination.first_score)) AS values,
  collect(CASE WHEN target:SubnomBlock THEN target.size END) AS sizes
