MATCH (block:SubnomBlock {_part: $part})
WHERE block.size > 0 OR block.level = 0
WITH block ORDER BY block.level, block.path
RETURN collect(block.path) AS paths, collect(block.members) AS members
