"""Reddit: the graph of a subreddit, its Δs, and following it through time."""
