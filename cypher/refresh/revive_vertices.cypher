MATCH (:SubnomPart {key: $part})<-[ownership:OWNED_BY]-(vertex:SubnomGone)
WHERE vertex.id IN $ids
DELETE ownership
REMOVE vertex:SubnomGone
SET vertex:SubnomVertex, vertex._part = $part
WITH vertex
MATCH (vertex)-[:IN]->(block)
RETURN block._part AS part, block.path AS path, vertex.id AS id
