MATCH (hierarchy:SubnomHierarchy)
WHERE hierarchy.key IN $keys
DETACH DELETE hierarchy
