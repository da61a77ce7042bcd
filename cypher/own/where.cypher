// The second half of a statement that yields nodes as `item`.
// The user's own predicate takes the place of the marker. Only the guarded runner runs this.
WITH item AS v
WHERE (
/*PREDICATE*/
)
RETURN collect(elementId(v)) AS selected
