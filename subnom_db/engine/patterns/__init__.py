"""Finding where an example occurs in a graph, exactly or nearly."""
