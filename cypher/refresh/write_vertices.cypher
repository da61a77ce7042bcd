UNWIND $rows AS row
MERGE (vertex:SubnomVertex {_part: $part, id: row.id})
SET vertex = row {.*, _part: $part, graph: $graph}
