// Candidates that were grown for a query have only numbers for names. $words have no capitals or accents.
WITH COLLECT { MATCH (draft:SubnomDraft) RETURN draft.key }
  + COLLECT { MATCH (grown:SubnomHierarchy {method: 'grown'}) RETURN grown.key } AS hidden
MATCH (block:SubnomBlock)
WITH block, hidden, [text IN [toLower(block.address), toLower(coalesce(block.name, block.address))] | CASE
  WHEN text =~ '\\p{ASCII}*' THEN text
  ELSE reduce(plain = '', letter IN split(normalize(text, NFKD), '') |
    plain + CASE WHEN letter =~ '\\p{Mn}' THEN '' ELSE coalesce($spelled[letter], letter) END)
  END] AS texts
WITH block, hidden, texts[0] AS address, texts[1] AS name
WHERE all(word IN $words WHERE address CONTAINS word) AND NOT block._part IN hidden
WITH block, name, reduce(fit = 0, word IN $words | fit + CASE
  WHEN name = word THEN 3 WHEN name STARTS WITH word THEN 2 WHEN name CONTAINS word THEN 1 ELSE 0 END) AS fit
ORDER BY fit DESC, name, block.address SKIP $offset LIMIT $limit
RETURN block.address AS block, block.size AS size, block.children AS children
