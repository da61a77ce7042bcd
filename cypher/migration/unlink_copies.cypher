// What stays is what a packed graph has: links to found candidates, and from runs to their outliers.
WITH COLLECT { MATCH (found:SubnomHierarchy {graph_key: $key, method: 'grown'}) RETURN found.key } AS found
MATCH (vertex:SubnomVertex {_part: $key})
WHERE vertex.id IS NOT NULL
CALL (vertex, found) {
  MATCH (vertex)-[link:EDGE|SUBNOM_EDGE|IN|SUBNOM_IN]->(other:SubnomVertex|SubnomBlock)
  WHERE NOT other._part IN found
  RETURN link
  UNION ALL
  MATCH (vertex)<-[link:ASSESSED {outlier: false}]-()
  RETURN link
}
CALL (link) { DELETE link } IN TRANSACTIONS OF 20000 ROWS
