// The node stays outside the hierarchy, for the queries and verdicts that point at it.
UNWIND $keys AS key
MATCH (block:SubnomBlock {key: key, _part: $part})
USING INDEX block:SubnomBlock(key)
MATCH (block)-[link:SUBNOM_PART_OF]->()
DELETE link
SET block += {size: 0, edges: 0, children: 0, members: $members, packed: null}
