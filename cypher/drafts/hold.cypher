MATCH (part:SubnomPart {key: $key})
SET part.heartbeat = timestamp()
RETURN NOT part:SubnomDraft AS published
