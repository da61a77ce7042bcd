UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
MATCH (node)-[item]->()
WHERE $types = [] OR type(item) IN $types
