MATCH (query:SubnomQuery {id: $id})
WITH query, COLLECT { MATCH (draft:SubnomDraft) RETURN draft.key } AS hidden
UNWIND $rows AS row
MATCH (block:SubnomBlock {key: row.key})
WHERE NOT block._part IN hidden
CREATE (query)-[nomination:NOMINATES]->(block)
SET nomination = row.properties
RETURN count(*) AS created
