MATCH (query:SubnomQuery {id: $id})
UNWIND $rows AS row
MATCH (graph:SubnomGraph {name: row.graph})
WITH query, row, graph, row.key AS id
/*vertices/find*/
CREATE (query)-[nomination:NOMINATES]->(vertex)
SET nomination = row.properties
RETURN count(*) AS created
