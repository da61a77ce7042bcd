"""Draw a graph from a block model, in time and memory linear in its edges."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ...model.address import BlockPath
from ...model.arrays import IntArray, object_array
from ...model.errors import InputError, LimitError
from ...model.graph import Graph
from ...model.hierarchy import Hierarchy
from ..partition.estimate import labels_at
from .models import BlockModel

MAX_SIMULATED_EDGES = 100_000_000


@dataclass(frozen=True, eq=False)
class Draw:
    """A graph and its truth. Blocks are named "1", "2", ... in the model's order; empty ones are left out."""

    graph: Graph
    hierarchy: Hierarchy
    motifs: Mapping[BlockPath, int]

    def labels(self, level: int = 1) -> IntArray:
        """Each vertex's block at `level`, counted from 0 in the model's order, or -1 if it has none."""
        return labels_at(self.hierarchy, level, self.graph.n_vertices)


def draw(model: BlockModel, *, directed: bool = False, seed: int = 0) -> Draw:
    """A simple graph whose vertex ids, vertex order and edge order say nothing about its blocks."""
    if model.size < 1:
        raise InputError("A simulated graph needs at least one vertex.")
    expected = model.expected_arcs / (1 if directed else 2)
    if expected > MAX_SIMULATED_EDGES:
        raise LimitError(
            f"This model has about {expected:,.0f} edges; a simulated graph can have {MAX_SIMULATED_EDGES:,}."
        )
    rng = np.random.default_rng(seed)
    position = rng.permutation(model.size)
    blocks: dict[BlockPath, IntArray] = {}
    motifs: dict[BlockPath, int] = {}
    keys = []
    for path, start, block in _walk(model, (), 0):
        blocks[path] = np.sort(position[start : start + block.size])
        if block.motif is not None:
            motifs[path] = block.motif
        for rows, columns in _own_edges(block, directed, rng):
            sources, targets = position[start + rows], position[start + columns]
            if not directed:
                sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
            keys.append(sources * model.size + targets)
    ends = np.divmod(np.sort(np.concatenate([np.zeros(0, dtype=np.int64), *keys])), model.size)
    ids = object_array([str(vertex) for vertex in range(model.size)])
    graph = Graph(ids, ends[0].astype(np.int32), ends[1].astype(np.int32), np.ones(len(ends[0])), directed)
    level_names = tuple(f"level{level + 1}" for level in range(model.depth))
    return Draw(graph, Hierarchy(blocks, level_names), motifs)


def _walk(block: BlockModel, path: BlockPath, start: int) -> Iterator[tuple[BlockPath, int, BlockModel]]:
    yield path, start, block
    for number, child in enumerate(block.children, 1):
        if child.size:
            yield from _walk(child, (*path, str(number)), start)
        start += child.size


def _own_edges(
    block: BlockModel, directed: bool, rng: np.random.Generator
) -> Iterator[tuple[IntArray, IntArray]]:
    """The edges that lie in no child of `block`, between offsets into it."""
    if not block.children:
        rows, columns = _rectangle(block.size, block.size, float(block.probability), rng)
        wanted = rows != columns if directed else rows < columns
        yield rows[wanted], columns[wanted]
        return
    bounds = np.cumsum([0, *(child.size for child in block.children)]).tolist()
    matrix = block.probability
    if isinstance(matrix, np.ndarray) and not directed and not np.allclose(matrix, matrix.T):
        raise InputError("An undirected graph needs a symmetric matrix of probabilities.")
    for row, child in enumerate(block.children):
        if isinstance(matrix, np.ndarray):
            others = (column for column in range(0 if directed else row, len(matrix)) if column != row)
            spans = [(bounds[column], bounds[column + 1], matrix[row, column]) for column in others]
        else:
            spans = [(bounds[row + 1], block.size, matrix)] + [(0, bounds[row], matrix)] * directed
        for first, last, probability in spans:
            rows, columns = _rectangle(child.size, last - first, probability, rng)
            yield rows + bounds[row], columns + first


def _rectangle(
    height: int, width: int, probability: float, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """The cells that come up when each is tossed with `probability`."""
    count = rng.binomial(height * width, probability)
    cells = rng.choice(max(height * width, 1), count, replace=False, shuffle=False)
    return np.divmod(cells, max(width, 1))
