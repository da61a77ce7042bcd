MATCH (query:SubnomQuery {id: $id})
SET query.settings = $settings
