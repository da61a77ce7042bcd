"""Limits on work: how much a method may try, hold or repeat.

Raising one costs time or memory, and brings an approximate answer closer to the exact one. Numbers that were
fitted to data are in `fitted.py`, and limits on users' input in `model/limits.py`.
"""

# Kernels

TRIANGLE_PATHS_PER_EDGE = 200
"""Past this, triangles are counted on a sample of the paths, since a dense graph would take cubic time."""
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

MODULARITY_SWEEPS = 100
"""The most passes over the vertices at one level of the Louvain method."""
MODULARITY_TRIALS, MODULARITY_TRIAL_EDGES = 8, 100_000
"""A small scope has many local optima, so it gets up to so many tries, over so many edges in all."""
MERGED_COMMUNITIES = 64
"""Only the largest communities are tried for merging: modularity cuts up large blocks, not small ones."""
BLOCK_MODEL_EDGES = 1_000_000
"""The largest block to which a general block model is fitted when modularity finds nothing in it."""
PARTITION_TYPES = 32
"""The commonest types of edge or vertex that a partition tells apart. The rest are taken as one."""
PARTITION_EDGES_A_TASK = 200_000
"""Sending a worker fewer edges than this costs more than it saves."""
MIXTURE_COMPONENTS = 40
"""The most parts, and dimensions, that are searched in one split by Gaussian mixtures."""
CLUSTERED_SAMPLE = 5_000
"""k-means and Gaussian mixtures are fitted to so many vertices, and then label them all."""


# Cleaning

CHOSEN_COMMUNITIES = 64
"""About the most communities that a cleaning finds unasked."""
CLEANING_EDGE_TYPES, CLEANING_VERTEX_TYPES = 8, 32
"""The commonest types that a cleaning tells apart. The rest are taken as one."""
CLEANING_ROUNDS = 3
"""How often the search is repeated without the outliers found, and the most blocks of outliers."""
CLEANING_STEPS = 6
"""The most steps of trimming outliers, or of joining communities, in one round."""
BELIEF_MESSAGES = 5e8
"""Belief propagation holds a number for each link and community, so a huge graph gets fewer communities."""
BELIEF_ENTRIES = 5e6
"""The matrix entries that one fit by belief propagation visits, though it takes 8 to 200 sweeps."""
EIGENVECTOR_ENTRIES = 4e6
"""The same for the rounds of subspace iteration, of which there are 2 to 8."""
SWAP_ENTRIES = 1e7
"""The same for the swaps that lower the cost, of which there are 6 to 200."""
DENSE_SET_ENTRIES, DENSE_SET_PASSES = 3e7, 60
"""The search for rings visits so many entries, and then the whole matrix so many times more."""
DENSE_SET_SEEDS = 6
"""How many of those searches start at one vertex."""
EXACT_COST_ENTRIES = 500_000
"""The cost of a larger graph is computed to two or three digits, since its eigenvalues crowd."""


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

MAX_CASE_EDGES = 400
"""An example with more is a region or a community, and is not loosened into rules."""
RULE_SPINE_LENGTH = 12
"""The longest ring or chain that a rule allows, unless the case itself is nearly as long."""
RULE_PARTS, RULE_PART_LENGTH = 6, 4
"""A case with more kinds of part than this has no summary, and is only sought as it is. Hops in a part."""
RULE_ANCHORS = 3
"""Vertices of a case that are each tried as the one from which its parts hang."""
RULE_STARTS_A_TASK = 20_000
"""The fewest first hops of walks that are worth handing to another core."""
RULE_SKELETONS = 8
"""Forms of a case that are searched for, those that account for most of it first."""
RULE_SPINE_STEPS = 3_000
"""Walks within a case that are tried while looking for its ring, chain or parts."""
RULE_ENTRIES, RULE_ENTRIES_PER_HOP = 12_000_000, 8
"""Hops looked at for a leading rule, whichever is more. Walks with the most choice are left out first."""
RULE_WALKS = 60_000
"""Walks that are kept and scored for a leading rule."""
RULE_LOOSENED_SHARE = 0.125
"""The share of both that each further rule gets."""
RULE_VARIATIONS = 100
"""Instances that are looked at for each result, most of them only variations of a better one."""
MAX_FITTED_VERTICES = 150
"""A larger example is not fitted vertex by vertex."""
BEAMS = (
    (3, 128, 8_000_000),
    (8, 512, 8_000_000),
    (64, 2_048, 12_000_000),
    (64, 2_048, 20_000_000),
    (128, 2_048, 30_000_000),
)
"""The width, edges read at a vertex and work of a beam: from every start, from the better places, for the
best few, in each pool of an untyped graph, and in the best pools."""
BEAM_ANCHORS, BEAM_STARTS = 12, 2_400
"""The example's vertices from which a beam starts, and the images tried for all of them."""
BEAM_REFINED = 4
"""How many of the best mappings are refined, and how often in a row that may fail."""
NEAR_MISS_EDGES = 1_000_000
"""In a graph with more, a rule's near misses are only those of its looser forms, and not the beam's too."""


# Graph matching and alignment

MAX_DENSE_VERTICES, CELLS = 1_800, 1_200
"""A soft pairing is a dense matrix, so a side of more vertices is first merged into this many cells."""
MAX_BEAM_VERTICES = 150
"""Up to this size, Method 2 also starts from beam searches."""
MAX_PERMUTED_VERTICES = 100
"""Up to this size, a search over permutations gives further first guesses."""
MAX_SOUGHT_VERTICES, SOUGHT_OCCURRENCES = 150, 4
"""Up to this size, a graph is searched for in one that is twice as large, and this many places are tried."""
LOOK_ALIKE_OFFERS, NEAR_TEXTS = 8, 4
"""Partners that a vertex tries for their degrees and values, and for each text that is nearly the same."""
PROFILE_AXES = 16
"""Principal components of the profile of a vertex's partners outside the two blocks."""
HOT_CHAINS, SWEEPS = 2, 14
"""Of the Gibbs sampler: chains beyond one for each first guess, and draws in each."""
SPREADING_ROUNDS, SPREADING_PATIENCE = 60, 4
"""In a large graph, the most rounds of spreading at each stage, and the most with no new sure pairs."""


# Expanding a group

REGION_VERTICES = 5_000
"""Evidence from edges is worked out for this many vertices, those nearest to the members."""
EMBEDDING_DIMENSIONS = 64
PARTNER_CLASSES = 256
"""Profiles by the partners' types keep this many of the commonest types, out and in."""
SAMPLE_TIES = 30
"""The times and types of a group's edges are judged from this many, those most surely its own."""
DECOY_GROUPS = 400
"""Sets of random vertices that the members are compared with."""
MEMBERSHIP_RANKS = 150
"""Places in the ranking, evenly spaced on a log scale, at which the chance of membership is worked out."""


# Comparing blocks

COMPARED_IN_FULL, COMPARED_BY_DEFAULT = 2_000, 200
"""Up to so many candidates need no shortlist: for any Δ, and for the default, which costs more."""
SHORTLIST = 300
"""Of more, the cheap evidence and each alignment keep at most this many, or as many as the query asks for."""
SHORTLIST_PULLED, SHORTLIST_PAIRED = 10, 5
"""For each place on it, so many of the nearest by signature are pulled, and so many are tried as copies."""
ALIGNED_PAIRS, ALIGNED_PARENTS = 50_000_000, 1_000
"""An example is aligned with surroundings up to so many pairs of vertices, chosen among so many parents."""
ALIGNED_ON_SPEC = 400
"""Larger sides of one graph are aligned only for an example whose edges give it a place."""
REGISTERED_POINTS = 400
"""The coordinates of a side that are sampled to find how it is turned or mirrored."""
COPIES_AT_ONCE = 10
"""The likeliest copies are matched so many at a time, for as long as that finds one."""
COPY_ALWAYS_MATCHED, COPY_NEVER_MATCHED = 150, 600
"""Past the first size a copy must have nearly the example's degrees, and past the second none is matched."""
BLOCK_MODEL_VERTICES = 20_000
"""The largest example to which the default Δ fits a block model."""
COMPARED_VALUES_AT_ONCE = 2_000_000
"""In one array, where many examples or candidates are handled together. It bounds memory."""
TIES_BROKEN = 2_000
"""Breaking a tie takes a look at the blocks, which is not worth it further down a ranking."""
CANDIDATES_FOR_VERTICES = 100
"""The found candidates from which vertices are ranked, where no alignment places the example."""
RIVAL_COPIES = 3
"""How many other candidates the closest copy is matched with, to see whether it is closer to one of those."""
CHECKED_IN_REVERSE = 5
"""The nearest candidates by their partners that are checked in reverse. Each takes a pass over the edges."""


# Reddit

REDDIT_MEMBERS_KEPT = 100_000
"""The most active accounts of a block that its profile holds."""
REDDIT_PERIODS_SEARCHED = 3
"""How many steps back tracking looks for a move, and how many periods after a fall for a successor."""
REDDIT_LEARNING_PERIODS = 26
"""The most earlier periods that a Δ learns from."""
REDDIT_LEARNING_BLOCKS = 400
"""The blocks of a period that a model samples. No more periods are read once so many have kept a name."""
REDDIT_TRIAL_PAIRS = 80
"""The known successors that are held out to calibrate a model."""
REDDIT_SHORTLIST = 256
"""The candidates of an example whose statistics are compared in full."""
REDDIT_RIVALS = 32
"""The likeliest later subreddits that are weighed when a neighbour is recognised or a model calibrated."""
REDDIT_ROWS_AT_ONCE = 64
"""The examples that are compared with every candidate at one time, which bounds memory."""
REDDIT_SUBREDDITS_A_TASK = 2_000
"""The fewest subreddits worth a process of their own, and the most whose moves are weighed at once."""
NETWORK_VERTICES = 2_000
"""The Graph Matching Network samples the threads of a larger block. The paper's have 1,000 to 2,000."""
NETWORK_PAIRS = 100_000
"""The most pairs that it compares, since cross-graph attention makes each a computation of its own."""


# Review and explanation

REVIEWER_FIT_STEPS = 4
"""Of expectation-maximisation, for the reviewers' error rates. It runs again with every verdict."""
PULLED_NEIGHBOURS = 500
"""An answer about a vertex moves this many of its neighbours, the most strongly joined."""
BOOTSTRAP_RESAMPLES = 2_000
"""For the interval around an evaluation's mean."""
