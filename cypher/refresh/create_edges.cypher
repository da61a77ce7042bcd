UNWIND range(0, size($sources) - 1) AS i
MATCH (source:SubnomVertex {_part: $vertex_part, id: $sources[i]})
MATCH (target:SubnomVertex {_part: $vertex_part, id: $targets[i]})
CREATE (source)-[:SUBNOM_EDGE {/*PROPERTIES*/}]->(target)
