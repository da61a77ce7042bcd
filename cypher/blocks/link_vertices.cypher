// Dropping a graph retires its drafts too, before any vertex goes.
MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($sources) - 1) AS i
MATCH (vertex) WHERE elementId(vertex) = $sources[i]
MATCH (block) WHERE elementId(block) = $targets[i]
CREATE (vertex)-[:SUBNOM_IN]->(block)
RETURN count(*) AS created
