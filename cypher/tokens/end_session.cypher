MATCH (session:SubnomSession {hash: $hash})
DELETE session
