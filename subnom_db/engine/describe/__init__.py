"""Descriptions of one graph or block that several methods share."""
