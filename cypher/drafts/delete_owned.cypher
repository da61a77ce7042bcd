MATCH (:SubnomPart {key: $key})<-[:SUBNOM_OWNED_BY]-(node)
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS deleted
