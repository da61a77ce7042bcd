"""The types of a graph's vertices or edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .arrays import BoolArray, IntArray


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

    def take(self, positions: IntArray | BoolArray) -> "Types":
        return Types(self.codes[positions], self.labels)

    def name(self, position: int) -> str:
        """The type of one vertex or edge, as Cypher writes it."""
        return ":".join(self.labels[self.codes[position]])

    def having(self, *labels: str) -> BoolArray:
        """Which vertices or edges have all these labels."""
        fits: BoolArray = np.array([set(labels) <= set(each) for each in self.labels], dtype=bool)
        return fits[self.codes]
