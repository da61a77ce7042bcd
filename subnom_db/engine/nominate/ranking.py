"""Ranks candidates by their Δ to the closest example (Al-Qadhi et al., 2022, Definition 2.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ..calibration.probability import ANY_DELTA, probability_from_delta
from ..deltas.default import WeighedComparison
from ..deltas.protocol import Comparison, Delta, same_blocks
from ..limits import TIES_BROKEN

# Δs that agree this far differ only by the order in which floats were summed.
_TIE_DECIMALS = 9
# Signatures are kept in single precision.
_EQUAL_DECIMALS = 6


@dataclass(frozen=True)
class Ranking:
    """Candidates, best first. Every array is aligned with `order`."""

    order: IntArray
    """Positions in the candidates. A candidate that is itself an example is left out."""
    delta: FloatArray
    probability: FloatArray
    """The chance that each truly matches its closest example. They need not add up to 1."""
    closest_example: IntArray
    evidence: dict[str, FloatArray]
    """Each kind as a Δ of its own, with NaN where it was not measured."""
    used: str
    ties: IntArray
    """How many candidates fit exactly as well as each, itself included."""


def rank(examples: Sequence[Subgraph], candidates: Sequence[Subgraph], delta: Delta[Any]) -> Ranking:
    """One ranking for all the examples together: a candidate is as close as its closest example."""
    return _Scores(examples, candidates, delta).ranking(np.arange(len(examples)))


def rank_each(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph], delta: Delta[Any]
) -> list[Ranking]:
    """What `rank` gives for each example alone, with the work shared."""
    if not examples:
        return []
    scores = _Scores(examples, candidates, delta)
    return [scores.ranking(np.array([row])) for row in range(len(examples))]


def compare_blocks(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph], delta: Delta[Any]
) -> Comparison:
    """Describe each block once, compare them, and check that `delta` kept to the protocol."""
    if not examples or not all(example.size for example in examples):
        raise InputError("A query needs at least one example, and an example at least one vertex.")
    shape = (len(examples), len(candidates))
    if not candidates:
        return Comparison(np.zeros(shape))
    distinct = dict.fromkeys([*examples, *candidates])
    described = {block: delta.describe(block) for block in distinct}
    comparison = delta.compare([described[b] for b in examples], [described[b] for b in candidates])
    arrays = {"Δ": comparison.delta, "probability": comparison.probability}
    for name, values in arrays.items():
        if values is not None and (np.shape(values) != shape or not ((values >= 0) & (values <= 1)).all()):
            raise InputError(
                f"{type(delta).__name__} must give each {name} in [0, 1], in an array of shape {shape}."
            )
    return comparison


class _Scores:
    def __init__(
        self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], delta: Delta[Any]
    ) -> None:
        self.examples, self.candidates = examples, candidates
        self.comparison = compare_blocks(examples, candidates, delta)
        self.itself: BoolArray = same_blocks(examples, candidates)
        if self.comparison.probability is None:
            sizes = np.array([example.size for example in examples])
            self.probability = probability_from_delta(
                getattr(delta, "calibration", ANY_DELTA), self.comparison.delta, ~self.itself, sizes
            )
        else:
            self.probability = self.comparison.probability

    def ranking(self, rows: IntArray) -> Ranking:
        kept = np.flatnonzero(~self.itself[rows].any(axis=0))
        deltas = self.comparison.delta[np.ix_(rows, kept)]
        closest = rows[deltas.argmin(axis=0)]
        by_rank = self._sort(deltas.min(axis=0), kept, closest)
        order, closest = kept[by_rank], closest[by_rank]
        delta = self.comparison.delta[closest, order].astype(np.float64)
        _, group, counts = np.unique(delta.round(_EQUAL_DECIMALS), return_inverse=True, return_counts=True)
        own = (
            self.comparison.for_examples(rows)
            if isinstance(self.comparison, WeighedComparison)
            else self.comparison
        )
        return Ranking(
            order,
            delta,
            self.probability[closest, order].astype(np.float64),
            np.searchsorted(rows, closest),
            {name: values[closest, order] for name, values in own.evidence.items()},
            own.used,
            counts[group],
        )

    def _sort(self, deltas: FloatArray, kept: IntArray, closest: IntArray) -> IntArray:
        rounded = deltas.astype(np.float64).round(_TIE_DECIMALS)
        _, group, counts = np.unique(rounded, return_inverse=True, return_counts=True)
        tied = np.flatnonzero(((counts > 1) & (np.cumsum(counts) <= TIES_BROKEN))[group])
        if not len(tied):
            return np.argsort(rounded, kind="stable")
        own = np.array([_tie_breakers(self.candidates[position]) for position in kept[tied]])
        wanted = {row: _tie_breakers(self.examples[row]) for row in set(closest[tied].tolist())}
        keys = np.zeros((len(kept), 2 * own.shape[1]))
        keys[tied] = np.c_[np.abs(own - [wanted[row] for row in closest[tied].tolist()]), -own]
        order: IntArray = np.lexsort([*keys.round(_TIE_DECIMALS).T[::-1], rounded])
        return order


def _tie_breakers(block: Subgraph) -> FloatArray:
    """Counts that owe nothing to names or order: vertices, edges, paths of two edges, and weight."""
    graph = block.graph
    degrees = np.bincount(np.r_[graph.sources, graph.targets])
    weight = np.log1p(np.abs(graph.weights)).sum()
    counts: FloatArray = np.log1p(np.array([block.size, graph.n_edges, degrees @ degrees, weight]))
    return counts
