MATCH (:SubnomQuery {id: $id})-[:EXAMPLE]->(block:SubnomBlock)
RETURN block.key AS key
