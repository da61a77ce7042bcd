MATCH (part:SubnomDraft)
RETURN part.key AS key, part.retired AS retired, part.host AS host, part.pid AS pid, part.started AS started,
  (timestamp() - part.heartbeat) / 1000 AS silent_seconds
