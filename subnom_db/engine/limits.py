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

EXACT_STEPS = 1_000_000_000
"""What one search may spend, in edges looked at. Finding a pattern can take exponential time."""
MAX_EXACT_VERTICES = 2_000
"""Planning a search takes time that grows with the square of its size."""
EXACT_BATCH_STEPS = 16_000_000
"""The most for one batch of matches: a tenth of a second or so, after which Ctrl-C is heard."""
EXACT_BATCH_CELLS = 2**20
"""The vertices and edges in one batch, and the states that a search remembers. A power of two."""
EXACT_PARTS = 16
"""A long search is divided into so many. It does not depend on the workers, so neither does the result."""
SETS_IN_MEMORY = 2**22 - 1
"""Fingerprints kept to list each set once, in 64 MiB. Further sets go through temporary files."""
KEPT_SEARCHES, KEPT_SEARCH_EDGES = 16, 500_000
"""A graph keeps the plans of its latest patterns, unless it has so many edges that their masks are large."""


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
