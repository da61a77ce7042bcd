MERGE (store:SubnomStore {name: 'subnom-db'})
SET store.version = $version, store.rules = $rules
