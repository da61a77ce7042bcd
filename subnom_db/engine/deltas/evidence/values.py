"""Evidence from what vertices and edges carry: amounts, and a shared key."""

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, Column, FloatArray, Sparse
from ....model.errors import NotFoundError
from ....model.graph import Graph
from ...kernels.matrices import inverse
from .measurement import BlockPairs, Measurement, squashed

VERTEX_IDS = "id"
"""As a key, the ids of the vertices."""

_QUANTILES = np.linspace(0.1, 0.9, 5)


class Amounts:
    """The sizes of the weights. It applies within one weighted graph, where their unit is the same."""

    name = "amounts"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        applies = blocks.same_graph.all(axis=1) & [example.graph.n_edges > 0 for example in blocks.examples]
        graphs = [block.graph for block in (*blocks.examples, *blocks.candidates)]
        weights = np.abs(np.concatenate([graph.weights for graph in graphs]))
        if not applies.any() or weights.min() == weights.max():
            return None
        quantiles = np.array([_log_quantiles(graph.weights) for graph in graphs])
        ours, theirs = quantiles[: len(applies), None], quantiles[len(applies) :]
        return Measurement(squashed(np.abs(ours - theirs).mean(axis=2)), "weights", {}, applies)


class SameVertices:
    """The vertices that two blocks share, and how their edges correlate. It needs a key."""

    name = "same vertices"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        if (key := blocks.settings.key) is None:
            return None
        graphs, first = [block.graph for block in (*blocks.examples, *blocks.candidates)], len(wanted)
        code_of: dict[str, int] = {}
        # A vertex with no key is nobody else.
        names = [f"\0{n}" if v is None or v != v else _text(v) for n, v in enumerate(_keys(graphs, key))]
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in names])
        labelled = blocks.labelled
        present = _rows(labelled.owners, codes, np.ones(len(codes)), len(graphs)).sign()
        counts, common = present.sum(axis=1), (present[:first] @ present[first:].T).toarray()
        union = counts[:first, None] + counts[first:] - common

        ends = codes[labelled.sources], codes[labelled.targets]
        ends = ends if labelled.directed else (np.minimum(*ends), np.maximum(*ends))
        values = np.concatenate([_log_sizes(graph.weights) for graph in graphs])
        pairs = (ends[0] * len(code_of) + ends[1]).astype(np.uint64)
        kinds = labelled.edge_labels
        edges = _rows(labelled.owners[labelled.sources], pairs ^ kinds, values, len(graphs))
        cells = union * (union + 1) / (1 if labelled.directed else 2) * len(np.unique(kinds)) + 1
        totals, squares = edges.sum(axis=1), edges.power(2).sum(axis=1)
        ours, theirs = totals[:first, None], totals[first:]
        covariance = (edges[:first] @ edges[first:].T).toarray() - ours * theirs / cells
        spread = (squares[:first, None] - ours**2 / cells) * (squares[first:] - theirs**2 / cells)
        correlation = np.clip(covariance * inverse(np.sqrt(spread.clip(0))), 0, 1)
        delta = 1 - common / union * (1 + correlation) / 2
        return Measurement(delta.round(9), f"the same vertices by {key}", {}, common.any(axis=1))


def _log_quantiles(weights: FloatArray) -> FloatArray:
    logs = np.sort(np.log(np.abs(weights).clip(1e-300))) if len(weights) else np.full(1, -700.0)
    found: FloatArray = logs[(_QUANTILES * len(logs)).astype(int)]
    return found


def _keys(graphs: list[Graph], key: str) -> list[object]:
    def column(graph: Graph) -> Column:
        if key not in graph.properties and key != VERTEX_IDS:
            raise NotFoundError.among(
                "vertex property", key, graph.properties, "The graph has no such column."
            )
        return graph.properties.get(key, graph.ids)

    return [value for graph in graphs for value in column(graph).tolist()]


def _text(value: object) -> str:
    """The same for 7, 7.0 and "7", since a column with gaps is read as floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _log_sizes(weights: FloatArray) -> FloatArray:
    sizes = np.abs(weights)
    found: FloatArray = np.log1p(sizes / (np.median(sizes[sizes > 0]) if sizes.any() else 1))
    return found


def _rows(owners: Column, columns: Column, values: FloatArray, count: int) -> Sparse:
    distinct, place = np.unique(columns, return_inverse=True)
    return sparse.csr_array((values, (owners, place)), shape=(count, max(len(distinct), 1)))
