UNWIND range(0, size($sources) - 1) AS i
MATCH (source:SubnomVertex {_part: $part, id: $sources[i]})
MATCH (target:SubnomVertex {_part: $part, id: $targets[i]})
CREATE (source)-[edge:EDGE {weight: $weights[i]}]->(target)
SET edge += $rows[i]
