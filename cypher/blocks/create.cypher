UNWIND $rows AS row
CREATE (block:SubnomBlock {_part: $part})
SET block += row
RETURN collect([block.key, elementId(block)]) AS handles
