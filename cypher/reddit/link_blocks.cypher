MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND $groups AS group
MATCH (parent:SubnomBlock {key: group.parent})
WHERE parent._part = $part OR NOT EXISTS { (:SubnomDraft {key: parent._part}) }
UNWIND group.rows AS row
CREATE (block:SubnomBlock {_part: $part})-[:SUBNOM_PART_OF]->(parent)
SET block += row
RETURN count(*) AS created
