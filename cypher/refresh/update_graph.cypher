MATCH (graph:SubnomGraph {key: $part})
SET graph += $fields
