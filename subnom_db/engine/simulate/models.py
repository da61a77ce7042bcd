"""Stochastic block models of any depth, as trees of blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import FloatArray
from ...model.errors import InputError, LimitError
from ...model.limits import MAX_HIERARCHY_DEPTH

MAX_SIMULATED_VERTICES = 20_000_000
MAX_SIMULATED_BLOCKS = 1_000_000


@dataclass(frozen=True, eq=False)
class BlockModel:
    """A block and what is inside it. Build one with `sbm`, `planted`, `nest` or `hsbm`."""

    size: int
    probability: float | FloatArray
    """Of an edge between two of its children (one number, or a matrix whose diagonal is not read) or,
    if it has no children, between two of its vertices."""
    children: tuple["BlockModel", ...] = ()
    motif: int | None = None
    """Blocks with the same motif follow the same rules, whatever their sizes."""

    def __post_init__(self) -> None:
        values = np.asarray(self.probability)
        if not ((values >= 0) & (values <= 1)).all():
            raise InputError("An edge probability must be between 0 and 1.")
        if values.ndim and values.shape != (len(self.children),) * 2:
            raise InputError(f"{len(self.children)} blocks need a square matrix of as many rows.")
        if self.size < 0:
            raise InputError(f"A block cannot have {self.size} vertices.")
        if self.size > MAX_SIMULATED_VERTICES:
            raise LimitError(f"A simulated graph can have at most {MAX_SIMULATED_VERTICES:,} vertices.")
        _check_depth(self.depth)

    @cached_property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)

    @cached_property
    def expected_arcs(self) -> float:
        """The mean number of edges of a directed draw, which is twice that of an undirected one."""
        if not self.children:
            return float(self.probability) * self.size * (self.size - 1)
        sizes = np.array([child.size for child in self.children], dtype=np.float64)
        if isinstance(self.probability, np.ndarray):
            between = sizes @ self.probability @ sizes - self.probability.diagonal() @ sizes**2
        else:
            between = self.probability * (sizes.sum() ** 2 - sizes @ sizes)
        return float(between) + sum(child.expected_arcs for child in self.children)


def nest(children: Sequence[BlockModel], between: ArrayLike, motif: int | None = None) -> BlockModel:
    """Definition 2.3 of Al-Qadhi et al. (2022): models side by side, linked with probability `between`."""
    matrix = np.asarray(between, dtype=np.float64)
    size = sum(child.size for child in children)
    return BlockModel(size, matrix if matrix.ndim else float(matrix), tuple(children), motif)


def sbm(sizes: Sequence[int], connectivity: ArrayLike, motif: int | None = None) -> BlockModel:
    """Blocks of the given sizes, with a K × K matrix of edge probabilities."""
    matrix = np.asarray(connectivity, dtype=np.float64)
    if matrix.shape != (len(sizes), len(sizes)):
        raise InputError(f"{len(sizes)} blocks need a {len(sizes)} × {len(sizes)} matrix of probabilities.")
    leaves = [BlockModel(int(size), within) for size, within in zip(sizes, matrix.diagonal(), strict=True)]
    return nest(leaves, matrix, motif)


def planted(sizes: Sequence[int], within: float, between: float) -> BlockModel:
    """An SBM with two probabilities, which needs no K × K matrix and so can have very many blocks."""
    return nest([BlockModel(int(size), within) for size in sizes], between)


def hsbm(branching: Sequence[int], leaf_size: int, probabilities: Sequence[float]) -> BlockModel:
    """A balanced tree with `branching[i]` children at depth i.

    Two vertices whose smallest common block is at depth i are linked with `probabilities[i]`, so there
    is one more probability than there are levels.
    """
    _check_depth(len(branching))
    if len(probabilities) != len(branching) + 1:
        raise InputError(f"{len(branching)} levels need {len(branching) + 1} probabilities, outermost first.")
    if min((*branching, leaf_size)) < 1:
        raise InputError("Each level needs at least one block, and each block at least one vertex.")
    if prod(branching) > MAX_SIMULATED_BLOCKS:
        raise LimitError(f"A simulated graph can have at most {MAX_SIMULATED_BLOCKS:,} smallest blocks.")
    model = BlockModel(leaf_size, probabilities[-1])
    for count, between in zip(reversed(branching), reversed(probabilities[:-1]), strict=True):
        model = nest([model] * count, between)
    return model


def paper_hsbm(seed: int = 0, *, blocks: int = 16, motifs: int = 3, scale: float = 1.0) -> BlockModel:
    """The model of section 3.1.1 of Al-Qadhi et al. (2022), itself drawn at random.

    Each block has 200 to 690 vertices (times `scale`) in three sub-blocks, and follows one of the
    motifs. The first block shares its motif with the first of the second half: blocks 1 and 9 of 16.
    """
    if not 2 <= blocks <= MAX_SIMULATED_BLOCKS or not 1 <= motifs <= MAX_SIMULATED_BLOCKS:
        raise InputError(f"The model takes 2 to {MAX_SIMULATED_BLOCKS:,} blocks and at least one motif.")
    if not 0 < scale <= MAX_SIMULATED_VERTICES:
        raise InputError(f"The scale must be above 0 and at most {MAX_SIMULATED_VERTICES:,}.")
    rng = np.random.default_rng([seed, 311])
    positions = rng.dirichlet(np.ones(3), size=(motifs, 3))
    followed = rng.integers(motifs, size=blocks)
    followed[blocks // 2] = followed[0]
    children = []
    for motif in followed.tolist():
        size = max(1, round(10 * rng.integers(20, 70) * scale))
        first, second = np.round(rng.dirichlet(rng.uniform(2, 10, size=3)), 1)[:2]
        cuts = np.minimum(np.round([0, first * size, (first + second) * size, size]), size).astype(int)
        children.append(sbm(np.diff(cuts).tolist(), positions[motif] @ positions[motif].T, motif))
    return nest(children, 0.01)


def _check_depth(depth: int) -> None:
    if depth > MAX_HIERARCHY_DEPTH:
        raise LimitError(f"A hierarchy can have at most {MAX_HIERARCHY_DEPTH} levels.")
