// Takes the name's lock, and returns the key of the graph that has it, if any.
MERGE (graph:SubnomGraph {name: $name})
SET graph.name = $name
RETURN graph.key AS key
