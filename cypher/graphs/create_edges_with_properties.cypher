MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (source) WHERE elementId(source) = $sources[i]
MATCH (target) WHERE elementId(target) = $targets[i]
CREATE (source)-[edge:EDGE {weight: $weights[i]}]->(target)
SET edge += $rows[i]
RETURN count(*) AS created
