"""The user's own nodes in Neo4j, as examples and as the place where results go."""
