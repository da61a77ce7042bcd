MATCH (query:SubnomQuery {id: $id})
RETURN properties(query) AS query, COUNT { (query)<-[:SUBNOM_FOR]-(:SubnomVerdict) } AS verdicts
