"""Simulate graphs, measure rankings against a known truth, and learn a Δ from one."""
