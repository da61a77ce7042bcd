"""Dissimilarities between subgraphs."""
