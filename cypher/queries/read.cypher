MATCH (query:SubnomQuery {id: $id})
RETURN properties(query) AS query, COUNT { (query)<-[:FOR]-(:SubnomVerdict) } AS verdicts
