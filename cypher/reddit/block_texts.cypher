// The vertices that are named after these blocks, and then the blocks.
UNWIND $keys AS key
MATCH (block:SubnomBlock {key: key})
UNWIND COLLECT { MATCH (block)<-[:SUBNOM_IN]-(vertex:SubnomVertex) WHERE vertex.id CONTAINS block.name RETURN vertex }
  + [block] AS node
RETURN elementId(node) AS element, properties(node) AS properties, true AS is_node
