UNWIND $rows AS row
MERGE (vertex:SubnomVertex {_part: $vertex_part, id: row.id})
SET vertex = row {.*, _part: $vertex_part, graph: $graph}
