"""Graphs and arrays as bytes. This is part of the stored format: see docs/store.md."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import msgspec
import numpy as np

from .arrays import Column, IntArray, object_array
from .columns import LazyColumns, pack_values, unpack_values
from .errors import InputError
from .graph import Graph
from .types import Types

Deposit: TypeAlias = Callable[[memoryview], list[str]]
"""Keeps a large column's bytes elsewhere, and returns the names of their pieces."""
Fetch: TypeAlias = Callable[[Sequence[str]], memoryview]
"""The bytes that those pieces make up."""

_VERSION = 2
_NUMERIC_KINDS = "biuf"
_VALUES = "values"
# A shorter column stays with the rest of its graph.
_DEPOSITED_LENGTH = 50_000
_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, RecursionError)


class _Array(msgspec.Struct):
    dtype: str
    """As numpy writes it, or "values" for what `pack_values` made."""
    shape: tuple[int, ...]
    data: memoryview | list[str]


# Version 1 had a plain list for what was not numbers.
_Column: TypeAlias = _Array | list[Any]


class _Types(msgspec.Struct, array_like=True):
    codes: _Array
    labels: tuple[tuple[str, ...], ...]


class _PackedGraph(msgspec.Struct, array_like=True):
    version: int
    ids: _Array | list[str]
    sources: _Array
    targets: _Array
    weights: _Array
    directed: bool
    properties: dict[str, _Column]
    edge_properties: dict[str, _Column]
    coordinate_names: tuple[str, ...]
    vertex_types: _Types | None = None
    edge_types: _Types | None = None
    time_name: str | None = None
    caption_name: str | None = None
    weight_name: str | None = None


_graph_decoder = msgspec.msgpack.Decoder(_PackedGraph)
_arrays_decoder = msgspec.msgpack.Decoder(dict[str, _Column])


def pack_arrays(arrays: Mapping[str, Column]) -> bytes:
    """Numeric arrays of any shape, and one-dimensional arrays of property values."""
    return msgspec.msgpack.encode({name: _encode(array) for name, array in arrays.items()})


def unpack_arrays(data: bytes) -> dict[str, Column]:
    """The inverse of `pack_arrays`. Numeric arrays are read-only views of `data`."""
    try:
        return {name: _decode(array) for name, array in _arrays_decoder.decode(data).items()}
    except _DAMAGE as error:
        raise InputError(f"Packed arrays are damaged: {error}.") from None


def pack_graph(graph: Graph, deposit: Deposit | None = None) -> bytes:
    """The whole graph or, with `deposit`, all of it but its long columns, whose pieces it names."""

    def encode(column: Column, usual: Any = None, narrow: Any = None) -> _Array:
        # What is deposited is mapped into memory later, so it must be in the type that the engine uses.
        if deposit is not None and len(column) >= _DEPOSITED_LENGTH:
            return _encode(column.astype(usual or column.dtype, copy=False), deposit)
        with np.errstate(over="ignore"):
            smaller = column.astype(narrow or column.dtype, copy=False)
        return _encode(smaller if narrow is None or (smaller == column).all() else column)

    def encode_types(types: Types | None) -> _Types | None:
        if types is None:
            return None
        return _Types(encode(types.codes, np.int32, np.min_scalar_type(len(types.labels)).type), types.labels)

    end_type = np.min_scalar_type(graph.n_vertices).type
    return msgspec.msgpack.encode(
        _PackedGraph(
            _VERSION,
            encode(graph.ids, object),
            encode(graph.sources, np.int32, end_type),
            encode(graph.targets, np.int32, end_type),
            encode(graph.weights, np.float64, np.float32),
            graph.directed,
            {name: encode(column) for name, column in graph.properties.items()},
            {name: encode(column) for name, column in graph.edge_properties.items()},
            graph.coordinate_names,
            encode_types(graph.vertex_types),
            encode_types(graph.edge_types),
            graph.time_name,
            graph.caption_name,
            graph.weight_name,
        )
    )


def unpack_graph(data: bytes, fetch: Fetch | None = None, *, checked: bool = False) -> Graph:
    """The inverse of `pack_graph`. With `checked`, its edges are known to be sound, and are not read."""

    def decode(array: _Array, usual: Any) -> Column:
        return _decode(array, fetch).astype(
            usual, casting="same_kind", copy=isinstance(array.data, memoryview)
        )

    def decode_types(types: _Types | None) -> Types | None:
        return None if types is None else Types(decode(types.codes, np.int32), types.labels)

    try:
        packed = _graph_decoder.decode(data)
        if not 1 <= packed.version <= _VERSION:
            raise ValueError(f"version {packed.version} is unknown")
        _check_layout(packed)
        graph = Graph(
            _decode(packed.ids, fetch),
            decode(packed.sources, np.int32),
            decode(packed.targets, np.int32),
            decode(packed.weights, np.float64),
            packed.directed,
            _decode_columns(packed.properties, fetch),
            _decode_columns(packed.edge_properties, fetch),
            packed.coordinate_names,
            decode_types(packed.vertex_types),
            decode_types(packed.edge_types),
            packed.time_name,
            packed.caption_name,
            weight_name=packed.weight_name,
        )
        if not checked:
            _check_codes(graph)
    except _DAMAGE as error:
        raise InputError(f"A packed graph is damaged: {error}.") from None
    return graph


def deposited_pieces(data: bytes) -> list[list[str]]:
    """For each column that `pack_graph` deposited, the names of its pieces."""
    packed = _graph_decoder.decode(data)
    columns = [column for group in _columns(packed) for column in group if isinstance(column, _Array)]
    return [column.data for column in columns if isinstance(column.data, list)]


def pack_positions(positions: IntArray) -> bytes:
    return positions.astype("<i4").tobytes()


def unpack_positions(data: bytes) -> IntArray:
    return np.frombuffer(data, dtype="<i4")


def _columns(packed: _PackedGraph) -> tuple[list[_Column], list[_Column]]:
    """Those with a value for each vertex, and those with one for each edge."""
    per_vertex: list[_Column] = [packed.ids, *packed.properties.values()]
    per_edge: list[_Column] = [
        packed.sources,
        packed.targets,
        packed.weights,
        *packed.edge_properties.values(),
    ]
    for columns, types in ((per_vertex, packed.vertex_types), (per_edge, packed.edge_types)):
        columns += [types.codes] if types else []
    return per_vertex, per_edge


def _check_layout(packed: _PackedGraph) -> None:
    for columns in _columns(packed):
        shapes = {(len(column),) if isinstance(column, list) else column.shape for column in columns}
        if len(shapes) > 1 or len(shapes.pop()) != 1:
            raise ValueError("its columns differ in length")
    if not packed.properties.keys() >= set(packed.coordinate_names):
        raise ValueError("a coordinate column is missing")
    if packed.time_name not in (None, *packed.edge_properties):
        raise ValueError("the column of times is missing")
    if packed.caption_name not in (None, *packed.properties):
        raise ValueError("the column of captions is missing")


def _check_codes(graph: Graph) -> None:
    # Read as unsigned, a negative number is a large one.
    if any(ends.view("u4").max() >= graph.n_vertices for ends in (graph.sources, graph.targets) if len(ends)):
        raise ValueError("an edge ends outside it")
    for types in filter(None, (graph.vertex_types, graph.edge_types)):
        if (types.codes.view("u4") >= len(types.labels)).any():
            raise ValueError("its types do not fit it")
    if not set(map(type, graph.ids.tolist())) <= {str}:
        raise ValueError("a vertex id is not text")


def _encode(array: Column, deposit: Deposit | None = None) -> _Array:
    if array.dtype.kind in _NUMERIC_KINDS:
        dtype, data = array.dtype.str, array.ravel().view(np.uint8).data
    else:
        dtype, data = _VALUES, memoryview(pack_values(array.tolist()))
    return _Array(dtype, array.shape, data if deposit is None else deposit(data))


def _decode(array: _Column, fetch: Fetch | None = None) -> Column:
    if isinstance(array, list):
        return object_array(array)
    data = _bytes_of(array, fetch)
    if array.dtype == _VALUES:
        return object_array(unpack_values(data)).reshape(array.shape)
    if not (array.dtype[1:2] in _NUMERIC_KINDS and array.dtype[2:].isdigit() and array.dtype[0] in "<>|"):
        raise ValueError(f"{array.dtype!r} is not a numeric type")
    return np.frombuffer(data, dtype=array.dtype).reshape(array.shape)


def _bytes_of(array: _Array, fetch: Fetch | None) -> memoryview:
    if not isinstance(array.data, list):
        return array.data
    if fetch is None:
        raise ValueError("a column is missing")
    return fetch(array.data)


def _decode_columns(columns: Mapping[str, _Column], fetch: Fetch | None) -> Mapping[str, Column]:
    """Millions of Python values take seconds to make, so a deposited column waits until it is asked for."""
    if not any(isinstance(column, _Array) and isinstance(column.data, list) for column in columns.values()):
        return {name: _decode(column) for name, column in columns.items()}
    fetched = {
        name: column
        if isinstance(column, list)
        else _Array(column.dtype, column.shape, _bytes_of(column, fetch))
        for name, column in columns.items()
    }
    return LazyColumns({name: partial(_decode, column) for name, column in fetched.items()})
