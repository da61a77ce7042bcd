"""Read-only graphs, as a query sees them."""
