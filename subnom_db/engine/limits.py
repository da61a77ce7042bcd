"""Limits on work: how much a method may try, hold or repeat.

Raising one costs time or memory, and brings an approximate answer closer to the exact one. Numbers that were
fitted to data are in `fitted.py`, and limits on users' input in `model/limits.py`.
"""

# Kernels

CANONICAL_ORDER_ENTRIES = 50_000_000
"""Matrix entries visited while ordering a graph's vertices. Ties that are left stay in their given order."""
WALK_STEPS = 12
"""Of a personalised PageRank. A seventh of the walks go further, and by then they have spread thin."""
TEXT_COMPARISONS, TEXT_COMPARISONS_EACH = 5_000_000, 300
"""How often two texts may meet through an n-gram, in all and per text. Common n-grams give way."""
TEXT_CHARACTERS = 300
"""How much of a text is compared."""
MAX_FOLDS = 8
"""Answers are hidden in at most this many turns, since each turn scores everything again."""


# Partitioning


# Cleaning


# Exact search and patterns


# Rules and near misses


# Graph matching and alignment


# Expanding a group


# Comparing blocks


# Reddit


# Review and explanation

REVIEWER_FIT_STEPS = 4
"""Of expectation-maximisation, for the reviewers' error rates. It runs again with every verdict."""
PULLED_NEIGHBOURS = 500
"""An answer about a vertex moves this many of its neighbours, the most strongly joined."""
BOOTSTRAP_RESAMPLES = 2_000
"""For the interval around an evaluation's mean."""
