// The handles are element ids. They stay valid for as long as the draft that made them is not retired.
MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (source) WHERE elementId(source) = $sources[i]
MATCH (target) WHERE elementId(target) = $targets[i]
CREATE (source)-[:SUBNOM_EDGE {/*PROPERTIES*/}]->(target)
RETURN count(*) AS created
