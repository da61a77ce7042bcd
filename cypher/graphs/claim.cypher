// Takes the name's lock, and returns the key of the graph that has it, if any.
MERGE (graph:SubnomGraph {name: $name})
SET graph._lock = true REMOVE graph._lock
RETURN graph.key AS key
