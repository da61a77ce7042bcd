// Removing a property that is absent takes the node's lock and changes nothing.
UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
REMOVE node._subnom_lock
