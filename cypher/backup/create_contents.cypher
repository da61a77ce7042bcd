MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($rows) - 1) AS i
CREATE (node:$($labels))
SET node = $rows[i]
RETURN collect([i, elementId(node)]) AS handles
