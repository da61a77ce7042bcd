// The user's own predicate takes the place of the marker. Only the guarded runner runs this.
UNWIND $element_ids AS element_id
MATCH (v) WHERE elementId(v) = element_id
WITH v
WHERE (
/*PREDICATE*/
)
RETURN collect(elementId(v)) AS selected
