"""Limits on work: how much a method may try, hold or repeat.

Raising one costs time or memory, and brings an approximate answer closer to the exact one. Numbers that were
fitted to data are in `fitted.py`, and limits on users' input in `model/limits.py`.
"""

# Kernels


# Partitioning


# Cleaning


# Exact search and patterns


# Rules and near misses


# Graph matching and alignment


# Expanding a group


# Comparing blocks


# Reddit


# Review and explanation
