"""The methods. They take and return arrays and small records, and know nothing of files or Neo4j."""
