UNWIND $keys AS key
MATCH (block:SubnomBlock {key: key})
WHERE block._part = $part OR NOT EXISTS { (:SubnomDraft {key: block._part}) }
RETURN collect([key, elementId(block)]) AS handles
