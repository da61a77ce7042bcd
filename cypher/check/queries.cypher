MATCH (query:SubnomQuery)
WITH query, COLLECT { MATCH (query)-[nomination:NOMINATES]->() RETURN nomination.rank ORDER BY nomination.rank } AS ranks
WHERE (ranks = [] AND query.complete IS NULL) OR ranks <> range(1, size(ranks)) OR NOT EXISTS { (:SubnomHierarchy {key: query.hierarchy_key}) }
RETURN 'Query ' + query.id + ' has gaps in its ranks, or has lost its hierarchy.' AS problem
