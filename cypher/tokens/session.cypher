MATCH (session:SubnomSession {hash: $hash}) WHERE session.expires >= $now
RETURN session.token AS token
