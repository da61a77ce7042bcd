"""Evidence from chosen properties of vertices or edges: numbers, categories and free text."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, Column, FloatArray, Sparse
from ....model.errors import NotFoundError
from ....model.graph import Graph, Subgraph
from ...kernels.matrices import inverse, scaled
from ...kernels.text import nearest_texts
from .measurement import BlockPairs, Measurement

# Numbers are compared in this many overlapping ranges of their ranks.
_BINS = 9
# The cosine from which two texts are one with typing errors, and not two that share a few letters.
_NEARLY_THE_SAME = 0.5


class ChosenFeatures:
    """How the chosen properties of vertices or edges are distributed. It applies where any are chosen."""

    name = "features"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        if not blocks.settings.features:
            return None
        delta = feature_delta(blocks.settings.features, blocks.examples, blocks.candidates)
        return Measurement(delta, f"the features {', '.join(dict.fromkeys(blocks.settings.features))}")


def feature_delta(
    names: Sequence[str], examples: Sequence[Subgraph], candidates: Sequence[Subgraph]
) -> FloatArray:
    """The Hellinger distance between two blocks' distributions, averaged over the properties.

    A distribution is over categories, or over overlapping ranges of the values' ranks in their graphs.
    """
    blocks, distances = [*examples, *candidates], []
    hosts = list(dict.fromkeys(block.host for block in blocks))
    for name in dict.fromkeys(names):
        columns = [_column(block.graph, name) for block in blocks]
        owners = np.repeat(np.arange(len(blocks)), list(map(len, columns)))
        if all(column.dtype.kind in "iuf" for column in columns):
            everywhere = np.concatenate([_column(host, name) for host in hosts]).astype(np.float64)
            bins = _ranges(np.concatenate(columns).astype(np.float64), everywhere)
        else:
            values = [value for column in columns for value in column.tolist()]
            of_examples = sum(map(len, columns[: len(examples)]))
            bins = _categories(values, of_examples * _is_free_text(_column(examples[0].host, name)))
        members = sparse.csr_array(
            (np.ones(len(owners)), (owners, np.arange(len(owners)))), shape=(len(blocks), len(owners))
        )
        roots = _shares(members @ bins).sqrt()
        overlap = (roots[: len(examples)] @ roots[len(examples) :].T).toarray().astype(np.float64)
        distances.append(np.sqrt(np.clip(1 - overlap, 0, 1).round(6)))
    found: FloatArray = np.mean(distances, axis=0)
    return found


def _column(graph: Graph, name: str) -> Column:
    columns = {**graph.edge_properties, **graph.properties}
    if name not in columns:
        raise NotFoundError.among("property", name, columns, "The graph has no such column.")
    return columns[name]


def _is_free_text(column: Column) -> bool:
    """Whether it holds strings that are mostly distinct, as names are and categories are not."""
    texts = [value for value in column.tolist() if isinstance(value, str)]
    return 2 * len(set(texts)) > len(texts)


def _categories(values: list[object], wanted: int) -> Sparse:
    """(values, bins), with an empty row where the value is missing.

    A text that is nearly the same as one of the first `wanted` values falls partly in that one's bin.
    """
    rows = np.flatnonzero([value is not None and value == value for value in values])
    labels, codes = np.unique([str(values[row]) for row in rows], return_inverse=True)
    bins = sparse.csr_array((np.ones(len(rows)), (rows, codes)), shape=(len(values), max(1, len(labels))))
    ours = np.unique(codes[rows < wanted])
    others = np.setdiff1d(codes, ours)
    if not len(ours) or not len(others):
        return bins
    nearest, similarity = (
        each[:, 0] for each in nearest_texts(labels[others].tolist(), labels[ours].tolist(), 1)
    )
    moved = np.zeros(len(labels))
    moved[others] = np.where(similarity >= _NEARLY_THE_SAME, similarity.clip(0, 1), 0)
    across = sparse.csr_array((moved[others], (others, ours[nearest])), shape=(len(labels), len(labels)))
    return sparse.csr_array(bins @ (sparse.diags_array(1 - moved) + across))


def _ranges(values: FloatArray, everywhere: FloatArray) -> Sparse:
    """Bins are by rank, which makes the unit and any outliers irrelevant."""
    known = np.sort(everywhere[~np.isnan(everywhere)])
    rank = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / max(1, 2 * len(known))
    nearness = np.exp(-0.5 * (rank[:, None] * (_BINS - 1) - np.arange(_BINS)) ** 2)
    return _shares(sparse.csr_array(nearness * ~np.isnan(values)[:, None]))


def _shares(counts: Sparse) -> Sparse:
    return scaled(counts, inverse(counts.sum(axis=1)))
