UNWIND $ids AS id
MATCH (vertex:SubnomVertex {_part: $part, id: id})
RETURN collect([vertex.id, id(vertex)]) AS handles
