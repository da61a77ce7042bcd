// Dropping a graph retires its drafts too, before any vertex goes.
MATCH (:SubnomDraft {key: $part, retired: false})
UNWIND $groups AS group
MATCH (block:SubnomBlock {key: group.key, _part: $hierarchy_key})
USING INDEX block:SubnomBlock(key)
UNWIND group.ids AS id
MATCH (vertex:SubnomVertex {_part: $vertex_part, id: id})
CREATE (vertex)-[:SUBNOM_IN]->(block)
RETURN count(*) AS created
