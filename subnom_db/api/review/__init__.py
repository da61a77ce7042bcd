"""Questions and verdicts on a stored query."""
