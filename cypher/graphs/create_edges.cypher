// The handles are internal ids. They stay valid for as long as the draft that made them is not retired.
MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (source) WHERE id(source) = $sources[i]
MATCH (target) WHERE id(target) = $targets[i]
CREATE (source)-[:EDGE {weight: $weights[i]}]->(target)
RETURN count(*) AS created
