MATCH (part:SubnomPart)
WHERE part.key IN $keys
SET part:SubnomDraft, part.retired = true
