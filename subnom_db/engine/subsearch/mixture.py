"""A block model with a belief about each vertex's block, fitted by expectation maximisation.

The E step is belief propagation (Decelle, Krzakala, Moore and Zdeborová, 2011). It departs from that in three
ways: links have kinds, vertices can be left out, and a background block has one rate towards all the others.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..limits import BELIEF_ENTRIES
from .blocks import count_pairs, one_hot
from .links import LabelledLinks
from .propagation import LEFT_OUT, UNSURE, BeliefState, LinkArrays, SweepRates, by_cell, count_links, sweep

_DENSE = 0.12
"""Above this density a missing link says much, so each is modelled. Below it, counts are nearly Poisson."""
_SMALL_GRAPH = 700
"""Up to so many vertices, modelling each missing link is cheap, and is done from a third of that density."""
_TOLERANCE = 5
"""The standard errors by which the counts could still move over all the sweeps allowed, when a fit ends."""
CERTAIN = 0.998
"""A belief past this is taken for a label."""
_PRIOR_LINKS = 0.5
"""Between each two blocks, which keeps every rate above 0 (Jeffreys's prior)."""


@dataclass(frozen=True, eq=False)
class Mixture:
    links: LabelledLinks
    corrected: bool
    """Whether links go in proportion to degrees, as in Karrer and Newman (2011)."""
    kept: BoolArray
    beliefs: FloatArray
    """(n, K), and 0 for a vertex that is not kept."""
    counts: FloatArray
    """(kinds, K, K): the expected entries from each block to each."""
    background: BoolArray
    """The blocks that link to all others alike. They hold outliers, and are no communities."""
    likelihood: float = -np.inf
    evidence: FloatArray | None = None
    """The log-likelihood of each vertex's links."""

    @classmethod
    def of(
        cls, links: LabelledLinks, labels: IntArray, corrected: bool, background: BoolArray | None = None
    ) -> "Mixture":
        """From a block for each vertex, negative to leave it out. Empty blocks are dropped."""
        kept = labels >= 0
        occupied = np.bincount(labels[kept], minlength=0 if background is None else len(background)) > 0
        labels = np.where(kept, (np.cumsum(occupied) - 1)[labels], LEFT_OUT).astype(np.int16)
        count, pairs = int(occupied.sum()), _modelled(links, corrected)
        counts = np.zeros((len(links.aspects), count, count))
        count_links(pairs.matrix.indptr, pairs.matrix.indices, pairs.kinds, labels, counts)
        beliefs = one_hot(labels, count)
        marked = np.zeros(count, dtype=bool) if background is None else background[occupied]
        return cls(links, corrected, kept, beliefs, counts, marked)

    def relabelled(self, labels: IntArray) -> "Mixture":
        return Mixture.of(self.links, labels, self.corrected, self.background)

    def joined(self, targets: IntArray) -> "Mixture":
        """With block b made part of block `targets[b]`, which is background only if all its parts are."""
        into = np.eye(targets.max() + 1, dtype=np.float32)[targets]
        background = ~self.background @ into == 0
        return Mixture(
            self.links,
            self.corrected,
            self.kept,
            self.beliefs @ into,
            into.T @ self.counts @ into,
            background,
        )

    @property
    def count(self) -> int:
        return len(self.background)

    @cached_property
    def labels(self) -> IntArray:
        return np.where(self.kept, self.beliefs.argmax(axis=1), LEFT_OUT).astype(np.int16)

    @cached_property
    def label_error(self) -> float:
        """The share of the kept vertices whose likeliest block is expected to be wrong."""
        return 1 - float(self.beliefs[np.arange(len(self.kept)), self.labels].sum() / self.kept.sum())

    @property
    def pairs(self) -> LabelledLinks:
        """The entries that the model has a rate for."""
        return _modelled(self.links, self.corrected)

    @property
    def arrays(self) -> LinkArrays:
        pairs = self.pairs
        return LinkArrays(
            pairs.matrix.indptr, pairs.matrix.indices, pairs.kinds, pairs.oriented.numbers, pairs.types
        )

    @property
    def is_complete(self) -> bool:
        return self.pairs is not self.links

    @cached_property
    def weights(self) -> FloatArray:
        return self.links.degrees_to(self.kept) if self.corrected else np.ones(len(self.kept))

    @cached_property
    def sizes(self) -> FloatArray:
        return np.asarray(np.maximum(np.einsum("ia->a", self.beliefs, dtype=np.float64), 1e-6))

    @cached_property
    def volumes(self) -> FloatArray:
        """The sum of `weights` in each block."""
        return np.maximum(self.counts.sum(axis=(0, 2)), 1e-6) if self.corrected else self.sizes

    @cached_property
    def types(self) -> IntArray:
        """Of each block's vertices."""
        if not self.links.types.any():
            return np.zeros(self.count, dtype=int)
        return np.asarray(self.links.types[self.beliefs.argmax(axis=0)])

    @property
    def possible_links(self) -> FloatArray:
        return count_pairs(self.sizes)

    @property
    def weighted_counts(self) -> FloatArray:
        """(K, K): the links between blocks, each counted by its level of weight."""
        return np.tensordot(1 + self.links.aspects[1:, 1], self.counts[1:], 1)

    @cached_property
    def exposures(self) -> FloatArray:
        """(K, K): what the counts are divided by to give rates."""
        if self.is_complete:
            return np.asarray(self.counts.sum(axis=0))
        own = 0 if self.corrected else np.diag(np.minimum(self.sizes, self.sizes**2))
        return np.asarray(np.outer(self.volumes, self.volumes) - own)

    @cached_property
    def rates(self) -> FloatArray:
        """(kinds, K, K). A background block has one rate towards itself and all the communities of a type."""
        counts, exposures = self.counts, self.exposures
        if self.background.any():
            counts, exposures = counts.copy(), exposures.copy()
            for block, code in product(np.flatnonzero(self.background), np.unique(self.types)):
                tied = (self.types == code) & (~self.background | (np.arange(self.count) == block))
                # A link within the block is counted from both ends.
                halves = tied * np.where(self.background, 0.5, 1)
                pooled, exposed = self.counts[:, block] @ halves, self.exposures[block] @ halves
                counts[:, block, tied], counts[:, tied, block] = (
                    pooled[:, None],
                    pooled[self.links.mirrors, None],
                )
                exposures[block, tied] = exposures[tied, block] = exposed
        totals = self.counts.sum(axis=(1, 2)) + 1e-3
        shares = np.full(len(totals), 1 / len(totals)) if self.is_complete else totals / totals.sum()
        # An all but empty block gets the mean rate, and not one that would draw everyone in.
        floor = _PRIOR_LINKS * self.exposures.sum() / totals.sum()
        return np.asarray(
            (counts + _PRIOR_LINKS * shares[:, None, None])
            / np.maximum(exposures + _PRIOR_LINKS * self.is_complete, floor + 1e-9)
        )

    @cached_property
    def log_priors(self) -> FloatArray:
        """(types, K): a vertex can only be in a block of its type."""
        sizes = (np.arange(self.links.types.max() + 1)[:, None] == self.types) * self.sizes + 1e-300
        return np.asarray(np.log(sizes / sizes.sum(axis=1, keepdims=True)))

    def fitted(self, sweeps: int | None = None, *, hard: bool = False) -> "Mixture":
        """After EM. If `hard`, each vertex takes its likeliest block."""
        pairs, model = self.pairs, self
        sweeps = sweeps or int(
            np.clip(BELIEF_ENTRIES / pairs.matrix.nnz / max(self.count / 4, 1) ** 2, 8, 200)
        )
        certainty, matrix = 0.0 if hard else CERTAIN, pairs.matrix
        sure = ~self.kept | (self.beliefs[np.arange(len(self.kept)), self.labels] > certainty)
        labels = np.where(sure, self.labels, UNSURE).astype(np.int16)
        messages = np.empty((0 if hard else matrix.nnz // 2, self.count), dtype=np.float32)
        state = BeliefState(self.weights, self.beliefs.copy(), labels, messages, np.zeros(len(labels)))
        for step in range(sweeps):
            before = model.counts
            counts, likelihood = sweep(self.arrays, model._for_sweep(), state, step == 0, certainty)
            counts = counts.reshape(before.shape)
            counts = (counts.transpose(0, 2, 1) + counts[self.links.mirrors]) / 2
            model = replace(
                self, beliefs=state.beliefs, counts=counts, likelihood=likelihood, evidence=state.evidence
            )
            # Done when no count moves by more than a sliver of its own sampling error.
            if (np.abs(counts - before) / np.sqrt(counts + 1)).max() < (1 if hard else _TOLERANCE / sweeps):
                break
        return model

    def _for_sweep(self) -> SweepRates:
        towards, totals = by_cell(self.rates), self.rates[1:].sum(axis=0) * (not self.is_complete)
        return SweepRates(towards, np.log(towards), totals, self.log_priors)


def _modelled(links: LabelledLinks, corrected: bool) -> LabelledLinks:
    dense = links.density > (_DENSE if links.size > _SMALL_GRAPH else _DENSE / 3)
    return links.complete if dense and not corrected else links
