MATCH (part:SubnomPart {key: $graph_key})
CREATE (rename:SubnomRename {graph_key: $graph_key})-[:SUBNOM_OWNED_BY]->(part)
SET rename += $rename
WITH rename
MATCH (old:SubnomBlock {key: $old_key}), (new:SubnomBlock {key: $new_key})
WHERE NOT EXISTS { (:SubnomDraft {key: old._part}) } AND NOT EXISTS { (:SubnomDraft {key: new._part}) }
CREATE (old)<-[:SUBNOM_FROM]-(rename)-[:SUBNOM_TO]->(new)
