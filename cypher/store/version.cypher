MATCH (store:SubnomStore)
RETURN store.version AS version, store.rules AS rules
