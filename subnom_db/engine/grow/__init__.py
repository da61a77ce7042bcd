"""Regions of an untyped graph that may be like an example, for the search by example to start from."""
