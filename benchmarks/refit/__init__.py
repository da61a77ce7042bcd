"""A module for each group of fitted numbers. Its `refit()` returns them, by model and then by name."""
