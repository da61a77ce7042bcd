MATCH (:SubnomPart {key: $part})<-[:SUBNOM_OWNED_BY]-(vertex:SubnomGone)
WHERE vertex.node_key IS NOT NULL
RETURN vertex.node_key AS node_key, coalesce(vertex._vertex, vertex.id) AS id
