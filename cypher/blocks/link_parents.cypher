MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (block) WHERE elementId(block) = $sources[i]
MATCH (parent) WHERE elementId(parent) = $targets[i]
CREATE (block)-[:SUBNOM_PART_OF]->(parent)
RETURN count(*) AS created
