// The second half of a statement that yields nodes or relationships as `item`.
// They go as lists, a property each, which the driver reads many times faster than a row each.
// coalesce hides which of the two it is from the type checker.
WITH coalesce(item, null) AS item
WITH CASE WHEN item IS :: NODE THEN labels(item) ELSE type(item) END AS kind, collect(item) AS items
UNWIND range(0, size(items) - 1, 20000) AS start
WITH kind, items[start..start + 20000] AS some
CALL (some) {
  UNWIND some AS item
  UNWIND keys(item) AS name
  RETURN collect(DISTINCT name) AS names
}
WITH kind, some, names, [name IN names | [item IN some | item[name]]] AS columns
WITH kind, some, names, columns,
  [values IN columns | values IS :: LIST<DATE | LOCAL DATETIME | ZONED DATETIME>] AS dated
RETURN kind, names, dated,
  [i IN range(0, size(names) - 1) | CASE WHEN dated[i] THEN toStringList(columns[i]) ELSE columns[i] END] AS columns,
  CASE WHEN kind IS :: STRING
    THEN [[item IN some | elementId(startNode(item))], [item IN some | elementId(endNode(item))]]
    ELSE [[item IN some | elementId(item)]]
  END AS ends
