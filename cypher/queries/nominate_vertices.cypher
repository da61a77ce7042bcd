MATCH (query:SubnomQuery {id: $id})
UNWIND $rows AS row
MATCH (graph:SubnomGraph {name: row.graph})
WITH query, row, graph.key AS part
MATCH (vertex:SubnomVertex {_part: part, id: row.key})
CREATE (query)-[nomination:NOMINATES]->(vertex)
SET nomination = row.properties
RETURN count(*) AS created
