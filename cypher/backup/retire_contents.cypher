// Moves a part's vertices, blocks and blobs to a retired part, which a sweep deletes in batches.
CREATE (trash:SubnomPart:SubnomDraft {key: $trash, retired: true, heartbeat: timestamp()})
WITH trash
MATCH (node:SubnomVertex|SubnomBlock|SubnomBlob {_part: $key})
SET node._part = trash.key
