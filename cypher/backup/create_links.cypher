MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (source) WHERE elementId(source) = $sources[i]
MATCH (target) WHERE elementId(target) = $targets[i]
CREATE (source)-[link:$($type)]->(target)
SET link = $rows[i]
RETURN count(*) AS created
