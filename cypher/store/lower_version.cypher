MATCH (store:SubnomStore)
WHERE store.version > $version
SET store.version = $version
