"""How much of the exhaustive ranking a shortlist by signature keeps."""

import numpy as np

from subnom_db.api.query.candidates import SHORTLIST_LENGTH
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.describe.signature import shortlist, signatures
from subnom_db.engine.nominate.ranking import rank, rank_each
from subnom_db.model.graph import Subgraph

from .harness import Table
from .planted import as_graph

BLOCKS = 100_000
QUERIES = 20
TOP = 10
SEED = 1_000


def run():
    rng = np.random.default_rng(SEED)
    rows = [
        ["All alike: 12 vertices, density 0.3", *kept_shares(np.full(BLOCKS, 12), np.full(BLOCKS, 0.3), rng)],
        ["5 to 15 vertices", *kept_shares(rng.integers(5, 16, BLOCKS), rng.uniform(0.15, 0.7, BLOCKS), rng)],
        [
            "10 to 40 vertices",
            *kept_shares(rng.integers(10, 41, BLOCKS), rng.uniform(0.05, 0.4, BLOCKS), rng),
        ],
    ]
    yield Table(
        f"The default Δ's top {TOP} among {BLOCKS:,} blocks",
        f"Random blocks, in a graph with one more edge per two vertices at random. For {QUERIES} of them as "
        f"the example, the default Δ ranks every block in its surroundings. Cells are the share of that top "
        f"{TOP} that a shortlist of {SHORTLIST_LENGTH} holds, and that is returned when only the shortlist "
        "is ranked, each block on its own, as a stored query does. Blocks that tie in Δ are interchangeable. "
        "The baseline shortlists by vertex and edge counts.",
        ["Blocks", "In the shortlist", "Returned", "In the baseline's shortlist"],
        rows,
    )


def random_blocks(sizes, densities, rng):
    """A graph, the vertices of each block, and each block's number of edges."""
    starts = np.r_[0, np.cumsum(sizes)]
    block = np.repeat(np.arange(len(sizes)), rng.poisson(densities * sizes**2 / 2))
    inside = starts[block, None] + rng.integers(sizes[block, None], size=(len(block), 2))
    low, high = np.sort(np.vstack([inside, rng.integers(starts[-1], size=(starts[-1] // 2, 2))]), axis=1).T
    edges = np.column_stack(np.divmod(np.unique((low * starts[-1] + high)[low != high]), starts[-1]))
    owners = np.repeat(np.arange(len(sizes)), sizes)[edges]
    counts = np.bincount(owners[owners[:, 0] == owners[:, 1], 0], minlength=len(sizes))
    return as_graph(edges, starts[-1]), np.split(np.arange(starts[-1]), starts[1:-1]), counts


def kept_shares(sizes, densities, rng, queries=QUERIES):
    graph, members, edge_counts = random_blocks(sizes, densities, rng)
    whole, delta = Subgraph.whole(graph), make_delta("default")
    blocks = [Subgraph(graph, each, whole) for each in members]
    described = signatures(graph, members)
    counts = np.log1p(np.column_stack([sizes, edge_counts]))
    shares = []
    for query, ranking in enumerate(rank_each(blocks[:queries], blocks, delta)):
        good = ranking.order[ranking.delta <= ranking.delta[TOP - 1] + 1e-9]
        listed, baseline = (shortlist(rows[[query]], rows, SHORTLIST_LENGTH) for rows in (described, counts))
        listed = listed[listed != query]
        alone = [Subgraph.whole(blocks[index].graph) for index in [query, *listed]]
        returned = listed[rank(alone[:1], alone[1:], delta).order[:TOP]]
        shares.append([min(np.isin(found, good).sum() / TOP, 1) for found in (listed, returned, baseline)])
    return np.mean(shares, axis=0).tolist()
