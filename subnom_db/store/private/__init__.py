"""The Neo4j server that subnom-db runs by itself when NEO4J_URI is not set."""
