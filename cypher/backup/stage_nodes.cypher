// Without its labels a node is out of sight, and goes with the restore's draft unless `unstage` frees it.
MATCH (restore:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($rows) - 1) AS i
CREATE (node:SubnomStaged)-[:SUBNOM_OWNED_BY {labels: $labels}]->(restore)
SET node = $rows[i]
RETURN collect([i, elementId(node)]) AS handles
