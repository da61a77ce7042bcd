MATCH (part:SubnomPart {key: $key})
SET part.heartbeat = timestamp()
WITH part, part:SubnomDraft AS was_draft
WHERE NOT part.retired
REMOVE part:SubnomDraft, part.host, part.pid, part.started
RETURN was_draft
