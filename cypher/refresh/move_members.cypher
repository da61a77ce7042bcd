UNWIND $rows AS row
MATCH (block:SubnomBlock {key: row.key, _part: $part})
USING INDEX block:SubnomBlock(key)
SET block.members = row.members
