// A verdict takes its query's lock first, so none can arrive after this count.
MATCH (query:SubnomQuery)
WHERE query.id IN $ids OR query.hierarchy_key IN $keys OR query.scope_hierarchy_key IN $keys
  OR any(key IN query.further_keys WHERE key IN $keys)
SET query._lock = true REMOVE query._lock
WITH query
RETURN query.id AS id, COUNT { (query)<-[:SUBNOM_FOR]-(:SubnomVerdict) } AS verdicts, COLLECT {
  MATCH (found:SubnomHierarchy)
  WHERE found.key IN [query.hierarchy_key] + coalesce(query.further_keys, []) AND split(found.name, '-')[0] = query.id
  RETURN found.key
} AS found_keys
