UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
MATCH (node)--(neighbour)
WITH DISTINCT element_id, neighbour
RETURN collect(element_id) AS nodes, collect(elementId(neighbour)) AS neighbours
