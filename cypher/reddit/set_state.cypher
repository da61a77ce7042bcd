MATCH (part:SubnomPart {key: $graph_key})
MERGE (state:SubnomReddit {graph_key: $graph_key})
ON CREATE SET state.period = $period, state.hash_key = $hash_key, state.watchlist = $watchlist
MERGE (state)-[:SUBNOM_OWNED_BY]->(part)
SET state.indexes = $indexes
