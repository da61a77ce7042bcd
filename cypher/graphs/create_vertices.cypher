UNWIND $rows AS row
CREATE (vertex:SubnomVertex {_part: $part, graph: $graph})
SET vertex += row
RETURN collect([vertex.id, elementId(vertex)]) AS handles
