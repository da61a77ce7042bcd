"""Queries with known answers from every family of data, on which the default Δ is fitted and measured."""
