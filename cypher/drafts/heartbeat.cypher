// The write comes first, so that `retired` is read under the lock.
MATCH (part:SubnomDraft {key: $key})
SET part.heartbeat = timestamp()
RETURN NOT part.retired AS alive
