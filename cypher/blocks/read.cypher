WITH COLLECT { MATCH (draft:SubnomDraft) RETURN draft.key } AS hidden
UNWIND $keys AS key
MATCH (block:SubnomBlock {key: key})
WHERE NOT block._part IN hidden
RETURN block.key AS key, block.path AS path, block.size AS size, block.children AS children,
  CASE WHEN $members AND block.size <> $whole THEN block.members END AS members,
  CASE WHEN $packed THEN block.packed END AS packed
