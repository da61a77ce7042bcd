"""Which vertex is which: a partner for each vertex of one graph, with a confidence."""
