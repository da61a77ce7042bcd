// A part that got published, although its writer never heard so, stays.
MERGE (part:SubnomPart {key: $key})
ON CREATE SET part:SubnomDraft
SET part.heartbeat = timestamp()
WITH part
WHERE part:SubnomDraft
SET part.retired = true
