// A block that is back after a time without vertices has its node already.
UNWIND $rows AS row
OPTIONAL MATCH (old:SubnomBlock {key: row.key, _part: $part})
USING INDEX old:SubnomBlock(key)
WITH old, row {.*, _part: $part} AS row
FOREACH (_ IN CASE WHEN old IS NULL THEN [1] END | CREATE (block:SubnomBlock) SET block = row)
SET old = row
