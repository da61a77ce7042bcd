MATCH (:SubnomPart {key: $part})<-[ownership:SUBNOM_OWNED_BY]-(vertex:SubnomGone)
WHERE vertex.id IN $ids
DELETE ownership
REMOVE vertex:SubnomGone
SET vertex:SubnomVertex, vertex._part = $vertex_part, vertex.node_key = null
WITH vertex
MATCH (vertex)-[:SUBNOM_IN]->(block)
RETURN block._part AS part, block.path AS path, coalesce(vertex._vertex, vertex.id) AS id
