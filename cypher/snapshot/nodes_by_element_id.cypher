UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
RETURN node
