MATCH (state:SubnomReddit {graph_key: $graph_key})
SET state.watchlist = $watchlist
