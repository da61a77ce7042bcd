MATCH (part:SubnomDraft {key: $key})
DETACH DELETE part
