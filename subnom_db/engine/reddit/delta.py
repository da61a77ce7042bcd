"""The Reddit Δs behind the common protocol."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.reddit import BlockName
from ...model.requests import DeltaSettings
from ..deltas.protocol import Comparison
from .timeline import Timeline


class LazyGraph(Graph):
    """A graph that is built when first looked into.

    The Reddit Δs never look: they use its place in a timeline.
    """

    timeline: Timeline
    block: BlockName | None
    """None unless it is one subreddit in one period."""

    def __init__(
        self, build: Callable[[], Graph], vertices: int, timeline: Timeline, block: BlockName | None
    ) -> None:
        vars(self).update(_build=build, _vertices=vertices, timeline=timeline, block=block, directed=True)

    @property
    def n_vertices(self) -> int:
        count: int = self._vertices
        return count

    @cached_property
    def _built(self) -> Graph:
        graph: Graph = self._build()
        return graph

    def __getattr__(self, name: str) -> Any:
        if name not in ("ids", "sources", "targets", "weights", "properties", "edge_properties"):
            raise AttributeError(name)
        return getattr(self._built, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to another process as a plain graph."""
        return Graph, (self.ids, self.sources, self.targets, self.weights, True, self.properties)


class RedditDelta:
    """`default`, `structure` or `members`."""

    # It compares stored profiles, which costs less than any shortlist.
    affordable = sys.maxsize

    def __init__(self, name: str, settings: DeltaSettings | None = None) -> None:
        self._name = name

    def describe(self, block: Subgraph) -> tuple[Timeline, BlockName]:
        host = block.host
        if not isinstance(host, LazyGraph) or host.block is None or block.size < host.n_vertices:
            raise InputError(
                "On a Reddit graph this Δ compares whole subreddits: name one as GRAPH:PERIOD/SUBREDDIT, and "
                "search in GRAPH:PERIOD, or in GRAPH with `level=2`. `delta=signature` compares subgraphs."
            )
        return host.timeline, host.block

    def compare(
        self, examples: Sequence[tuple[Timeline, BlockName]], candidates: Sequence[tuple[Timeline, BlockName]]
    ) -> Comparison:
        shape = (len(examples), len(candidates))
        delta, probability, used = np.empty(shape), np.empty(shape), ""
        evidence: dict[str, Any] = defaultdict(lambda: np.empty(shape))
        by_later_period = _by_period(candidates)
        for (timeline, earlier), (rows, example_positions) in _by_period(examples).items():
            for (other, later), (columns, positions) in by_later_period.items():
                transition = timeline.transition(earlier, other.profiles(later), self._name)
                part, cells = (
                    transition.compare(np.array(example_positions), np.array(positions)),
                    np.ix_(rows, columns),
                )
                delta[cells], probability[cells], used = part.delta, part.probability, part.used
                for kind, values in part.evidence.items():
                    evidence[kind][cells] = values
        return Comparison(delta, dict(evidence), probability, used)


def _by_period(
    blocks: Sequence[tuple[Timeline, BlockName]],
) -> dict[tuple[Timeline, str], tuple[list[int], list[int]]]:
    """Each period's blocks: their places in `blocks`, and among its profiles."""
    found: dict[tuple[Timeline, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for place, (timeline, (period, subreddit)) in enumerate(blocks):
        places, positions = found[timeline, period]
        places.append(place)
        positions.append(timeline.profiles(period).position[subreddit])
    return found
