"""Candidates that are grown to fit an example, where nobody has drawn blocks."""
