"""What is known about each vertex of two graphs apart from its edges: types and chosen properties."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import Column, FloatArray, IntArray, Sparse
from ...model.errors import NotFoundError
from ...model.graph import Subgraph
from ...model.types import Types
from ..kernels.matrices import normal_scores
from ..kernels.profiles import partner_profiles
from ..kernels.text import text_vectors
from ..kernels.walks import largest
from ..limits import PARTNER_CLASSES, PROFILE_AXES


@dataclass(frozen=True)
class Attributes:
    """Arrays have a row for each vertex of the blocks, end to end."""

    categories: IntArray
    """Codes that mean the same in every block, or -1 where the value is missing."""
    numbers: FloatArray
    """Normal scores, or NaN."""
    names: list[str]
    """Of the categories, then of the numbers."""
    texts: dict[int, list[str]]
    """For each column of `categories` that holds text, the text of each code."""

    @cached_property
    def text_vectors(self) -> dict[int, Sparse]:
        """For each of `texts`, a row for each code, to be compared by inner products."""
        return {column: text_vectors(texts) for column, texts in self.texts.items()}


def attributes_of(blocks: Sequence[Subgraph], features: Sequence[str]) -> Attributes:
    """The vertices' types, where every block has types, and the properties named in `features`."""
    count = sum(block.size for block in blocks)
    categories, numbers, texts = {}, {}, {}
    if (types := shared_codes([block.host.vertex_types for block in blocks])) is not None:
        categories["vertex types"] = np.concatenate(
            [codes[block.members] for codes, block in zip(types, blocks, strict=True)]
        )
    for name in dict.fromkeys(features):
        columns = [_column(block, name) for block in blocks]
        if all(column.dtype.kind in "iuf" for column in columns):
            numbers[f"the feature {name}"] = normal_scores(np.concatenate(columns).astype(np.float64))
            continue
        values = [value for column in columns for value in column.tolist()]
        codes, distinct = _codes(values)
        if any(isinstance(value, str) for value in values):
            texts[len(categories)] = distinct
        categories[f"the feature {name}"] = codes
    return Attributes(
        np.array([*categories.values()], dtype=np.int32).reshape(len(categories), count).T,
        np.array([*numbers.values()], dtype=np.float32).reshape(len(numbers), count).T,
        [*categories, *numbers],
        texts,
    )


def outside_profiles(blocks: Sequence[Subgraph], features: Sequence[str]) -> FloatArray:
    """For each vertex of the blocks, the principal components of its ties to each type of outside partner.

    Partners inside the blocks are left out, since the edges to them are compared anyway. The types are those
    of the vertices and the categories among `features`. A vertex with no such tie gets NaN.
    """
    hosts = list(dict.fromkeys(block.host for block in blocks))
    offset = dict(zip(hosts, np.cumsum([0, *(host.n_vertices for host in hosts)]).tolist(), strict=False))
    inside = np.concatenate([block.members + offset[block.host] for block in blocks])
    none = np.zeros((len(inside), 0), dtype=np.float32)
    if (
        all(block.size == block.host.n_vertices for block in blocks)
        or hosts[0].directed != hosts[-1].directed
    ):
        return none
    categories = attributes_of([Subgraph.whole(host) for host in hosts], features).categories
    categories[inside] = -1
    if (categories < 0).all():
        return none

    def profiles_of(block: Subgraph) -> Sparse:
        own = categories[offset[block.host] :][: block.host.n_vertices]
        counts = categories.max(axis=0) + 1
        return sparse.hstack(
            [partner_profiles(block.host, block.members, *each) for each in zip(own.T, counts, strict=True)]
        )

    profiles = sparse.vstack([profiles_of(block) for block in blocks], format="csr")
    is_tied = np.diff(profiles.indptr) > 0
    if not is_tied.any():
        return none
    points = profiles[is_tied][:, largest(profiles.sum(axis=0), PARTNER_CLASSES)].toarray().astype(np.float64)
    points -= points.mean(axis=0)
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    axes = axes[:, variances > 1e-6][:, -PROFILE_AXES:]
    found = np.full((len(inside), axes.shape[1]), np.nan, dtype=np.float32)
    # Rounding keeps equal profiles equal, so that their vertices can be interchangeable.
    found[is_tied] = (points @ axes / np.sqrt(max(variances[-1], 1e-6))).round(3) + 0.0
    return found


def shared_codes(types: Sequence[Types | None]) -> list[IntArray] | None:
    """Each graph's type codes, renumbered to mean the same in all. None unless all have types."""
    given = [each for each in types if each is not None]
    if len(given) < len(types):
        return None
    code_of = {name: code for code, name in enumerate(sorted({n for each in given for n in each.labels}))}
    return [np.array([code_of[name] for name in each.labels], dtype=np.int32)[each.codes] for each in given]


def _column(block: Subgraph, name: str) -> Column:
    properties = block.host.properties
    if name not in properties:
        raise NotFoundError.among("vertex property", name, properties, "The graph has no such column.")
    return properties[name][block.members]


def _codes(values: list[object]) -> tuple[IntArray, list[str]]:
    """A code for each value, and the text of each code. Missing and empty values get -1."""
    texts = ["" if value is None or value != value else str(value) for value in values]
    distinct = sorted(set(texts) - {""})
    code_of = {text: code for code, text in enumerate(distinct)}
    return np.array([code_of.get(text, -1) for text in texts], dtype=np.int32), distinct
