MERGE (part:SubnomPart {key: $key})
ON CREATE SET part:SubnomDraft, part += $writer, part.graph_key = $graph_key, part.heartbeat = timestamp(),
  part.retired = false
