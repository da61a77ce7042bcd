"""Measuring nominations against a known truth."""
