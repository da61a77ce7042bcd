MATCH (part:SubnomPart)
WHERE part.key IN $keys
REMOVE part:SubnomDraft, part.host, part.pid, part.started
SET part.retired = false
