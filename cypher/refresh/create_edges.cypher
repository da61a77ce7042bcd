UNWIND range(0, size($sources) - 1) AS i
MATCH (source:SubnomVertex {_part: $part, id: $sources[i]})
MATCH (target:SubnomVertex {_part: $part, id: $targets[i]})
CREATE (source)-[:EDGE {/*PROPERTIES*/}]->(target)
