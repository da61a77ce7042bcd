MATCH (state:SubnomReddit {graph_key: $graph_key})
RETURN state.period AS period, state.hash_key AS hash_key, state.indexes AS indexes, state.watchlist AS watchlist
