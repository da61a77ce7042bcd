"""Train a Graph Matching Network on a Reddit graph, and save it as a Δ."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from statistics import fmean

import numpy as np

from ...engine.deltas.registry import NETWORK_KIND, is_delta
from ...engine.reddit.paper_graph import block_graph
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.graph import Subgraph
from ...model.progress import progress
from ...model.reddit import BlockName
from ...model.text import counted
from ...store.connection import Store
from ...store.models import check_model_name, save_model
from .source import RedditSource

DEFAULT_STEPS = 500
_SMALLEST_BLOCK = 20
_MOST_BLOCKS = 2_000


def train_network(
    store: Store,
    name: str,
    graph: str,
    *,
    periods: Sequence[str] = (),
    steps: int = DEFAULT_STEPS,
    seed: int = 0,
    replace: bool = False,
) -> str:
    """Train a Graph Matching Network on the subreddits that keep their names, and save it.

    Parameters
    ----------
    name
        What queries on any Reddit graph will give as their `delta`.
    graph
        The Reddit graph to learn from.
    periods
        Those to learn from. By default all.
    steps
        Of training.
    seed
        Fixes whatever is random.
    replace
        Replace a saved model of that name.

    Returns
    -------
    str
        A summary of the training.

    Examples
    --------
    >>> from importlib.util import find_spec
    >>> if find_spec("torch"):
    ...     summary = db.train_network("threads", "demo-reddit", steps=1, replace=True)
    """
    from ...engine.reddit.network import NetworkDelta

    if steps < 1 or seed < 0:
        raise InputError("steps must be at least 1, and seed at least 0.")
    if is_delta(name):
        raise ConflictError(f"{name!r} is already a Δ. Choose another name.")
    check_model_name(store, name, NETWORK_KIND, replace=replace)
    source, network = RedditSource.open(store, graph), NetworkDelta(seed)
    blocks, subreddits = _training_blocks(source, periods, seed), defaultdict(list)
    with progress("Building graphs", len(blocks)) as advance:
        for block, records in source.records(blocks):
            subreddits[block[1]].append(network.describe(Subgraph.whole(block_graph(block, records))))
            advance(1)
    losses = []
    with progress("Training", steps) as advance:
        for loss in islice(network.train([subreddits[each] for each in sorted(subreddits)]), steps):
            losses.append(loss)
            advance(1)
    tenth = max(1, steps // 10)
    summary = (
        f"{counted(steps, 'step')} on {counted(len(blocks), 'block')} of {graph}; "
        f"loss from {fmean(losses[:tenth]):.3f} to {fmean(losses[-tenth:]):.3f}"
    )
    save_model(store, name, NETWORK_KIND, network.to_bytes(), summary=summary, replace=replace)
    return summary


def _training_blocks(source: RedditSource, periods: Sequence[str], seed: int) -> list[BlockName]:
    """In time order. From a large graph, the blocks of a sample of its subreddits."""
    for period in sorted(set(periods) - source.state.indexes.keys()):
        raise NotFoundError.among("period", period, source.state.indexes)
    chosen, by_subreddit = sorted(set(periods) or source.state.indexes), defaultdict(list)
    for period in chosen:
        for subreddit, entry in source.index(period).blocks.items():
            if entry.size >= _SMALLEST_BLOCK:
                by_subreddit[subreddit].append((period, subreddit))
    blocks: list[BlockName] = []
    for subreddit in np.random.default_rng(seed).permutation(sorted(by_subreddit)).tolist():
        if len(blocks) < _MOST_BLOCKS:
            blocks += by_subreddit[subreddit][-_MOST_BLOCKS // 10 :]
    return sorted(blocks)
