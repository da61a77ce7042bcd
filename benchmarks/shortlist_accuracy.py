"""How much of a ranking with no cap the shortlist keeps."""

import numpy as np

from subnom_db.engine.deltas.protocol import DeltaSettings
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.engine.nominate.shortlist import Pool, shortlist
from subnom_db.model.graph import Subgraph

from .harness import Table
from .planted import as_graph

TOP = 10


def random_blocks(sizes, densities, rng):
    """In a graph with one more edge per two vertices at random."""
    starts = np.r_[0, np.cumsum(sizes)]
    block = np.repeat(np.arange(len(sizes)), rng.poisson(densities * sizes**2 / 2))
    inside = starts[block, None] + rng.integers(sizes[block, None], size=(len(block), 2))
    low, high = np.sort(np.vstack([inside, rng.integers(starts[-1], size=(starts[-1] // 2, 2))]), axis=1).T
    edges = np.column_stack(np.divmod(np.unique((low * starts[-1] + high)[low != high]), starts[-1]))
    whole = Subgraph.whole(as_graph(edges, starts[-1]))
    return [Subgraph(whole.host, members, whole) for members in np.split(whole.members, starts[1:-1])]


def shortlisted(example, candidates, settings=None, top=TOP):
    """The positions of the default Δ's nominations, best first, and its ranking."""
    settings = settings or DeltaSettings()
    pool = candidates if isinstance(candidates, Pool) else Pool.of(candidates)
    delta = make_delta("default", settings)
    kept = shortlist([example], pool, delta, settings, top)
    ranking = rank([example], pool.pull(kept), delta)
    return kept[ranking.order], ranking


def returned_share(examples, blocks):
    """Of the top of the ranking with no cap. Blocks that tie in Δ are interchangeable."""
    shares = []
    for example in examples:
        order, ranking = shortlisted(example, blocks, DeltaSettings(exhaustive=True))
        good = order[ranking.delta <= ranking.delta[TOP - 1] + 1e-9]
        shares.append(np.isin(shortlisted(example, blocks)[0][:TOP], good).mean())
    return float(np.mean(shares))


def run():
    yield Table("", "", [], [])
