MERGE (session:SubnomSession {hash: $hash})
SET session.token = $token, session.expires = $expires
WITH session
MATCH (old:SubnomSession) WHERE old.expires < $now
DELETE old
