MATCH (vertex:SubnomVertex {_part: $key})
WHERE vertex.id IS NOT NULL
RETURN count(vertex) AS vertices, sum(COUNT { (vertex)-[:SUBNOM_EDGE]->() }) AS edges
