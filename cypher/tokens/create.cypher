MERGE (token:SubnomToken {hash: $hash})
ON CREATE SET token.id = $id, token.reviewer = $reviewer, token.created = $created, token.role = $role
