"""What every layer shares: graphs, hierarchies, addresses, errors and limits."""
