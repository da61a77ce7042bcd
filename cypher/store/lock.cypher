MATCH (store:SubnomStore)
SET store._lock = true REMOVE store._lock
WITH store
RETURN store.version AS version
