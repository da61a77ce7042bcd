// The user's own predicate takes the place of the marker. Only the guarded runner runs this.
MATCH (v:SubnomVertex {_part: $graph_key})
WHERE v.id IS NOT NULL
WITH v
WHERE (
/*PREDICATE*/
)
RETURN collect(v.id) AS selected
