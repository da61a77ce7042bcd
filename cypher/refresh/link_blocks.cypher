UNWIND $pairs AS pair
MATCH (block:SubnomBlock {key: pair[0], _part: $part})
USING INDEX block:SubnomBlock(key)
MATCH (parent:SubnomBlock {key: pair[1], _part: $part})
USING INDEX parent:SubnomBlock(key)
CREATE (block)-[:SUBNOM_PART_OF]->(parent)
