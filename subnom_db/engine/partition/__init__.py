"""Estimating the blocks of a graph that came without any."""
