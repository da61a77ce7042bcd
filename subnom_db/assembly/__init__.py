"""Tables of edges and nodes become graphs here, whether they came from a file, Python or Cypher."""
