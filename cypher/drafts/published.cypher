MATCH (part:SubnomPart)
WHERE part.key IN $keys AND NOT part:SubnomDraft
RETURN count(part) AS published
