MATCH (query:SubnomQuery)
WHERE $graph IS NULL OR query.graph = $graph
WITH query ORDER BY query.created DESC, query.id SKIP $offset LIMIT $limit
RETURN properties(query) AS query, COUNT { (query)<-[:SUBNOM_FOR]-(:SubnomVerdict) } AS verdicts
