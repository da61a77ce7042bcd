UNWIND $ids AS id
MATCH (vertex:SubnomVertex {_part: $part, id: id})
RETURN collect([vertex.id, elementId(vertex)]) AS handles
