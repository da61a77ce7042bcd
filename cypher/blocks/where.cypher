// The user's own predicate takes the place of the marker. Only the guarded runner runs this.
MATCH (part:SubnomPart {graph_key: $graph_key})
MATCH (b:SubnomBlock {_part: part.key})
WHERE b.level IN $levels AND b.path[..size($path)] = $path
WITH b
WHERE (
/*PREDICATE*/
)
RETURN b.key AS key
