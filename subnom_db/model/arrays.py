"""Array types, and the few array operations that every layer needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

IntArray: TypeAlias = NDArray[np.integer[Any]]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
# One value per vertex or edge. Missing is NaN in a float column and None in an object column.
Column: TypeAlias = NDArray[Any]
# A scipy.sparse.csr_array; scipy ships no types.
Sparse: TypeAlias = Any


def object_array(values: Any) -> Column:
    """A one-dimensional array of the Python objects in `values`."""
    return np.fromiter(values, dtype=object, count=len(values))


def ranges(starts: IntArray, stops: IntArray) -> IntArray:
    """Every `arange(start, stop)`, end to end."""
    lengths = stops - starts
    offsets: IntArray = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return offsets + np.arange(len(offsets))


def groups(labels: IntArray) -> list[IntArray]:
    """The ascending positions of each distinct label, in the order of the labels."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
