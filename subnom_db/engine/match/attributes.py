"""What is known about each vertex of two graphs apart from its edges: types and chosen properties."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import Column, FloatArray, IntArray
from ...model.errors import NotFoundError
from ...model.graph import Subgraph
from ...model.types import Types
from ..kernels.matrices import normal_scores


class Attributes(NamedTuple):
    """A row for each vertex of the blocks, end to end."""

    categories: IntArray
    """Codes that mean the same in every block, or -1 where the value is missing."""
    numbers: FloatArray
    """Normal scores, or NaN."""
    names: list[str]
    """Of the categories, then of the numbers."""


def attributes_of(blocks: Sequence[Subgraph], features: Sequence[str]) -> Attributes:
    """The vertices' types, where every block has types, and the properties named in `features`."""
    count = sum(block.size for block in blocks)
    categories, numbers = {}, {}
    if (types := shared_codes([block.host.vertex_types for block in blocks])) is not None:
        categories["vertex types"] = np.concatenate(
            [t[b.members] for t, b in zip(types, blocks, strict=True)]
        )
    for name in dict.fromkeys(features):
        columns = [_column(block, name) for block in blocks]
        if all(column.dtype.kind in "iuf" for column in columns):
            numbers[f"the feature {name}"] = normal_scores(np.concatenate(columns).astype(np.float64))
        else:
            categories[f"the feature {name}"] = _codes(
                [value for column in columns for value in column.tolist()]
            )
    return Attributes(
        np.array([*categories.values()], dtype=np.int32).reshape(len(categories), count).T,
        np.array([*numbers.values()], dtype=np.float32).reshape(len(numbers), count).T,
        [*categories, *numbers],
    )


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


def _codes(values: list[object]) -> IntArray:
    texts = [None if value is None or value != value else str(value) for value in values]
    code_of = {text: code for code, text in enumerate(sorted({text for text in texts if text is not None}))}
    return np.array([-1 if text is None else code_of[text] for text in texts], dtype=np.int32)
