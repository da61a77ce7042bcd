// The user's own predicate takes the place of the marker. Only the guarded runner runs this.
MATCH (b:SubnomBlock {_part: $part})
WHERE b.level = $level AND b.path[..size($path)] = $path
WITH b
WHERE (
/*PREDICATE*/
)
RETURN collect(b.key) AS selected
