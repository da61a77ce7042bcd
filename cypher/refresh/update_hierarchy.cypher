MATCH (hierarchy:SubnomHierarchy {key: $part})
SET hierarchy += $fields
