// Each takes the writer of the restore's own draft, so that a sweep clears it if that writer dies.
MATCH (restore:SubnomDraft {key: $part, retired: false})
UNWIND range(0, size($rows) - 1) AS i
CREATE (part:SubnomPart:SubnomDraft)
SET part = $rows[i], part += restore {.host, .pid, .started, .heartbeat, .retired}
RETURN collect([i, elementId(part)]) AS handles
