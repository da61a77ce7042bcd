"""From Δs to a ranking of blocks or vertices."""
