MATCH (part:SubnomDraft)
WHERE part.key IN $keys
SET part.heartbeat = timestamp()
WITH part
WHERE NOT part.retired
RETURN count(part) AS alive
