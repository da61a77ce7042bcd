UNWIND $rows AS row
MATCH (block:SubnomBlock {key: row.key})
WHERE NOT EXISTS { (:SubnomDraft {key: block._part}) }
SET block += row
