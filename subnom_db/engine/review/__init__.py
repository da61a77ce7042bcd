"""A reviewer in the loop: what to ask, and what the answers do to a ranking."""
