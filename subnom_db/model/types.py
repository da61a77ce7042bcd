"""The types of a graph's vertices or edges."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import BoolArray, Column, IntArray, object_array

LABEL, TYPE = ":LABEL", ":TYPE"
"""The columns that hold vertex and edge types in tables and files, as in Neo4j's import format."""
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'


@dataclass(frozen=True, eq=False)
class Types:
    """A type is a set of labels: any number for a vertex, and at most one for an edge.

    Codes mean nothing outside their own graph. Compare two graphs by their labels.

    >>> types = Types.of([["Person", "Officer"], ["Phone"], [], ["Phone"]])
    >>> types.name(0), types.having("Phone").tolist()
    ('Officer:Person', [False, True, False, True])
    """

    codes: IntArray
    """For each vertex or edge, the place of its type in `labels`."""
    labels: tuple[tuple[str, ...], ...]
    """The distinct types, each as its sorted labels. Not all of them need be in use."""

    @classmethod
    def of(cls, label_sets: Iterable[Iterable[str]]) -> "Types":
        """From the labels of each vertex or edge."""
        given = [tuple(sorted(set(labels))) for labels in label_sets]
        code_of = {labels: code for code, labels in enumerate(sorted(set(given)))}
        return cls(np.array([code_of[labels] for labels in given], dtype=np.int32), tuple(code_of))

    @classmethod
    def joined(cls, parts: Sequence["Types | None"], sizes: Sequence[int]) -> "Types | None":
        """The types of several graphs, end to end. Those of a graph that has none get no labels."""
        if not any(parts):
            return None
        filled = [
            part or cls(np.zeros(size, np.int32), ((),)) for part, size in zip(parts, sizes, strict=True)
        ]
        every = cls.of(labels for part in filled for labels in part.labels)
        starts = np.cumsum([0, *(len(part.labels) for part in filled)])
        return every.take(np.concatenate([part.codes + at for part, at in zip(filled, starts, strict=False)]))

    def column(self, *, several: bool) -> Column:
        """The types as cells, None for no label. With `several`, as `parse_labels` reads them."""
        texts = [(_listed(labels) if several else labels[0]) if labels else None for labels in self.labels]
        return object_array(texts)[self.codes]

    def take(self, positions: IntArray | BoolArray) -> "Types":
        return Types(self.codes[positions], self.labels)

    def name(self, position: int) -> str:
        """The type of one vertex or edge, as Cypher writes it."""
        return ":".join(self.labels[self.codes[position]])

    def having(self, *labels: str) -> BoolArray:
        """Which vertices or edges have all these labels."""
        fits: BoolArray = np.array([set(labels) <= set(each) for each in self.labels], dtype=bool)
        return fits[self.codes]


def parse_labels(text: str) -> list[str]:
    """The labels in one cell, as Neo4j's tools and Python write a list of them.

    >>> [parse_labels(text) for text in ("A;B", ":A:B", '["A", "B"]', "[A,B]")]
    [['A', 'B'], ['A', 'B'], ['A', 'B'], ['A', 'B']]
    """
    if not re.fullmatch(r"(?s)\[.*\]", text):
        parts = re.split("[:;]" if text.startswith(":") else ";", text)
        return [label for part in parts if (label := part.strip())]
    if re.fullmatch(rf"\[{_STRING}(?:, ?{_STRING})*\]", text):
        return list(filter(None, json.loads(text)))
    return [label for part in text[1:-1].split(",") if (label := part.strip(" '\""))]


def _listed(labels: tuple[str, ...]) -> str:
    text = ";".join(labels)
    return text if parse_labels(text) == list(labels) else json.dumps(labels, ensure_ascii=False)
