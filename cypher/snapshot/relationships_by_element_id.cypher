UNWIND $element_ids AS element_id
MATCH ()-[item]->() WHERE elementId(item) = element_id
