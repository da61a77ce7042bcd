// A vertex that the last refresh removed was kept until now, for a verdict that was on its way.
// Examples and runs name vertices by id alone, so while there are any, an id that is no key stays taken.
MATCH (part:SubnomPart {key: $part})
WITH part, EXISTS { MATCH (query:SubnomQuery) WHERE $part IN query.example_graph_keys }
  OR EXISTS { (:SubnomRun {graph_key: $part}) } AS named
MATCH (part)<-[:SUBNOM_OWNED_BY]-(vertex:SubnomGone)
WHERE COUNT { (vertex)--() } = 1 AND NOT (named AND coalesce(vertex.node_key =~ '[^=]*#\\w{12}', false))
DETACH DELETE vertex
