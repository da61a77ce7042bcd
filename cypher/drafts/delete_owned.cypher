MATCH (:SubnomPart {key: $key})<-[:OWNED_BY]-(node)
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS deleted
