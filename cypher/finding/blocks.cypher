// Candidates that were grown for a query have only numbers for names.
WITH COLLECT { MATCH (draft:SubnomDraft) RETURN draft.key }
  + COLLECT { MATCH (grown:SubnomHierarchy {method: 'grown'}) RETURN grown.key } AS hidden
MATCH (block:SubnomBlock)
WITH block, hidden, toLower(block.address) AS address
WHERE all(word IN $words WHERE address CONTAINS toLower(word)) AND NOT block._part IN hidden
WITH block, toLower(coalesce(block.name, block.address)) AS name
WITH block, name, reduce(fit = 0, word IN $words | fit + CASE
  WHEN name = toLower(word) THEN 3 WHEN name STARTS WITH toLower(word) THEN 2
  WHEN name CONTAINS toLower(word) THEN 1 ELSE 0 END) AS fit
ORDER BY fit DESC, name, block.address SKIP $offset LIMIT $limit
RETURN block.address AS block, block.size AS size, block.children AS children
