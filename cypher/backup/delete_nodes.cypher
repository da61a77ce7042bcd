// A handle can pass to a new node, so the node must still be what it was.
UNWIND $nodes AS old
MATCH (node) WHERE elementId(node) = old.handle
  AND old.label IN labels(node) AND all(name IN keys(old.key) WHERE node[name] = old.key[name])
DETACH DELETE node
