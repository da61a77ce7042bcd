// A vertex that the last refresh removed was kept until now, for a verdict that was on its way.
MATCH (:SubnomPart {key: $part})<-[:OWNED_BY]-(vertex:SubnomGone)
WHERE COUNT { (vertex)--() } = 1
DETACH DELETE vertex
