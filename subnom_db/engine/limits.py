"""Limits on work: how much a method may try, hold or repeat.

Raising one costs time or memory, and brings an approximate answer closer to the exact one. Numbers that were
fitted to data are in `fitted.py`, and limits on users' input in `model/limits.py`.
"""

# Kernels

CANONICAL_ORDER_ENTRIES = 50_000_000
"""Matrix entries visited while ordering a graph's vertices. Ties that are left stay in their given order."""
WALK_STEPS = 12
"""Of a personalised PageRank. A seventh of the walks go further, and by then they have spread thin."""


# Partitioning


# Cleaning


# Exact search and patterns


# Rules and near misses


# Graph matching and alignment


# Expanding a group


# Comparing blocks


# Reddit


# Review and explanation
