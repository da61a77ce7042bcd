// The user's own statement and the names of its columns take the place of the markers.
CALL () {
/*STATEMENT*/
}
UNWIND [/*COLUMNS*/] AS subnom_value
UNWIND subnom_value AS subnom_element
// As in `columns`, coalesce hides its type.
WITH coalesce(subnom_element, null) AS element
UNWIND CASE WHEN element IS :: PATH THEN nodes(element) + relationships(element) ELSE element END AS item
WITH DISTINCT item
WHERE item IS :: NODE NOT NULL | RELATIONSHIP NOT NULL
