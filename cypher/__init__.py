"""Every Cypher statement, one to a file. Text from users reaches them only as parameters."""
