// A verdict takes its query's lock first, so none can arrive after this count.
MATCH (query:SubnomQuery)
WHERE query.id IN $ids OR query.hierarchy_key IN $keys OR query.scope_hierarchy_key IN $keys
WITH query, query.id AS id
SET query.id = id
WITH query
RETURN query.id AS id, COUNT { (query)<-[:FOR]-(:SubnomVerdict) } AS verdicts, query.hierarchy_key AS hierarchy_key,
  query.scope_hierarchy_key AS scope_hierarchy_key
