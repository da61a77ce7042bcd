"""Graphs and arrays as bytes. This is part of the stored format: see docs/store.md."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from .arrays import Column, IntArray, object_array
from .errors import InputError
from .graph import Graph
from .types import Types

_VERSION = 1
_NUMERIC_KINDS = "biuf"


class _Numbers(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data: memoryview


_Array = _Numbers | list[Any]


class _Types(msgspec.Struct, array_like=True):
    codes: _Numbers
    labels: tuple[tuple[str, ...], ...]


class _Graph(msgspec.Struct, array_like=True):
    version: int
    ids: list[str]
    sources: _Numbers
    targets: _Numbers
    weights: _Numbers
    directed: bool
    properties: dict[str, _Array]
    edge_properties: dict[str, _Array]
    coordinate_names: tuple[str, ...]
    vertex_types: _Types | None = None
    edge_types: _Types | None = None
    time_name: str | None = None
    caption_name: str | None = None


_graph_decoder = msgspec.msgpack.Decoder(_Graph)
_arrays_decoder = msgspec.msgpack.Decoder(dict[str, _Array])


def pack_arrays(arrays: Mapping[str, Column]) -> bytes:
    """Numeric arrays of any shape, and one-dimensional arrays of plain Python values."""
    return msgspec.msgpack.encode(_encode_all(arrays))


def unpack_arrays(data: bytes) -> dict[str, Column]:
    """The inverse of `pack_arrays`. Numeric arrays are read-only views of `data`."""
    try:
        return _decode_all(_arrays_decoder.decode(data))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"Packed arrays are damaged: {error}.") from None


def pack_graph(graph: Graph) -> bytes:
    end_type = np.min_scalar_type(graph.n_vertices)
    with np.errstate(over="ignore"):
        narrow = graph.weights.astype(np.float32)
    return msgspec.msgpack.encode(
        _Graph(
            _VERSION,
            graph.ids.tolist(),
            _encode_numbers(graph.sources.astype(end_type)),
            _encode_numbers(graph.targets.astype(end_type)),
            _encode_numbers(narrow if (narrow == graph.weights).all() else graph.weights),
            graph.directed,
            _encode_all(graph.properties),
            _encode_all(graph.edge_properties),
            graph.coordinate_names,
            _encode_types(graph.vertex_types),
            _encode_types(graph.edge_types),
            graph.time_name,
            graph.caption_name,
        )
    )


def unpack_graph(data: bytes) -> Graph:
    try:
        packed = _graph_decoder.decode(data)
        if packed.version != _VERSION:
            raise ValueError(f"version {packed.version} is unknown")
        graph = Graph(
            object_array(packed.ids),
            _decode(packed.sources).astype(np.int32, casting="same_kind"),
            _decode(packed.targets).astype(np.int32, casting="same_kind"),
            _decode(packed.weights).astype(np.float64),
            packed.directed,
            _decode_all(packed.properties),
            _decode_all(packed.edge_properties),
            packed.coordinate_names,
            _decode_types(packed.vertex_types, (len(packed.ids),)),
            _decode_types(packed.edge_types, packed.sources.shape),
            packed.time_name,
            packed.caption_name,
        )
        _check(graph)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"A packed graph is damaged: {error}.") from None
    return graph


def pack_positions(positions: IntArray) -> bytes:
    return positions.astype("<i4").tobytes()


def unpack_positions(data: bytes) -> IntArray:
    return np.frombuffer(data, dtype="<i4")


def _check(graph: Graph) -> None:
    per_edge = [graph.sources, graph.targets, graph.weights, *graph.edge_properties.values()]
    if any(column.shape != (graph.n_edges,) for column in per_edge) or any(
        column.shape != (graph.n_vertices,) for column in graph.properties.values()
    ):
        raise ValueError("its columns differ in length")
    # Read as unsigned, a negative end is a large one.
    if graph.n_edges and np.maximum(graph.sources.view("u4"), graph.targets.view("u4")).max() >= len(
        graph.ids
    ):
        raise ValueError("an edge ends outside it")
    if not graph.properties.keys() >= set(graph.coordinate_names):
        raise ValueError("a coordinate column is missing")
    if graph.time_name not in (None, *graph.edge_properties):
        raise ValueError("the column of times is missing")
    if graph.caption_name not in (None, *graph.properties):
        raise ValueError("the column of captions is missing")


def _encode_types(types: Types | None) -> _Types | None:
    if types is None:
        return None
    return _Types(_encode_numbers(types.codes.astype(np.min_scalar_type(len(types.labels)))), types.labels)


def _decode_types(packed: _Types | None, shape: tuple[int, ...]) -> Types | None:
    if packed is None:
        return None
    codes = _decode(packed.codes).astype(np.int32, casting="same_kind")
    if codes.shape != shape or (codes.view("u4") >= len(packed.labels)).any():
        raise ValueError("its types do not fit it")
    return Types(codes, packed.labels)


def _encode_numbers(array: Column) -> _Numbers:
    return _Numbers(array.dtype.str, array.shape, memoryview(array.tobytes()))


def _encode_all(arrays: Mapping[str, Column]) -> dict[str, _Array]:
    return {
        name: _encode_numbers(array) if array.dtype.kind in _NUMERIC_KINDS else array.tolist()
        for name, array in arrays.items()
    }


def _decode(array: _Array) -> Column:
    if isinstance(array, list):
        return object_array(array)
    if not (array.dtype[1:2] in _NUMERIC_KINDS and array.dtype[2:].isdigit() and array.dtype[0] in "<>|"):
        raise ValueError(f"{array.dtype!r} is not a numeric type")
    return np.frombuffer(array.data, dtype=array.dtype).reshape(array.shape)


def _decode_all(arrays: Mapping[str, _Array]) -> dict[str, Column]:
    return {name: _decode(array) for name, array in arrays.items()}
