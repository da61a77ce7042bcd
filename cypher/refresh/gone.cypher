MATCH (:SubnomPart {key: $part})<-[:OWNED_BY]-(vertex:SubnomGone)
WHERE vertex.node_key IS NOT NULL
RETURN vertex.node_key AS node_key, vertex.id AS id
