"""Matrix Market, .npy, .npz and .mat files. Nothing is unpickled."""

import io
import math
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from subnom_db.assembly.edges import Listing, check_vertex_count, from_matrix
from subnom_db.interop.incoming import from_array
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .source import InputFile, check_size, damaged, open_archive

_IDLE_SECONDS = 10


def read_matrix_market(source: InputFile, options: ReadOptions) -> Listing:
    from scipy import io as scipy_io
    from scipy import sparse

    data = source.data.removeprefix(b"\xef\xbb\xbf").lstrip()
    # Some collections write the banner with one percent sign.
    data = b"%" * data.startswith(b"%M") + data + b"\n" * (not data.endswith(b"\n"))
    # scipy would read only the 1 of 1,5, and of 1.5 in a file that declares integers.
    data = data.replace(b",", b".")
    if b" integer " in data[:50]:
        data = data.replace(b" integer ", b" real ", 1)
    with damaged(source, "Matrix Market"):
        rows, columns, entries, _, _, symmetry = scipy_io.mminfo(io.BytesIO(data))
        check_vertex_count(max(rows, columns), entries, source.name)
        if entries > 2 * len(data) or b"\0" in data:
            raise ValueError(f"it does not hold the {entries:,} entries that it declares")
        matrix = scipy_io.mmread(io.BytesIO(data))
    symmetric = symmetry == "symmetric" and not options.directed
    listing = from_matrix(sparse.tril(matrix) if symmetric else matrix, source.name, options, first=1)
    return replace(listing, directed=False) if symmetric else listing


def read_npy(source: InputFile, options: ReadOptions) -> Listing:
    with damaged(source, "a numpy array of numbers"):
        array = np.load(io.BytesIO(source.data), allow_pickle=False)
    if not isinstance(array, np.ndarray):
        return read_npz(source, options)
    return from_array(array, source.name, options)


def read_npz(source: InputFile, options: ReadOptions) -> Listing:
    from scipy import sparse

    with damaged(source, "numpy arrays of numbers"):
        members = open_archive(source).namelist()
        if "format.npy" in members and "shape.npy" in members:
            return from_matrix(_checked(sparse.load_npz(io.BytesIO(source.data))), source.name, options)
        arrays = np.load(io.BytesIO(source.data), allow_pickle=False)
        wanted = [options.sheet] if options.sheet in arrays else arrays
        variables = {str(name): arrays[name] for name in wanted}
    return _from_variables(variables, source, options)


def read_mat(source: InputFile, options: ReadOptions) -> Listing:
    from scipy import io as scipy_io

    if source.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source.name} is in MATLAB's HDF5 format. Save it again with save(..., '-v7').")
    with damaged(source, "a MATLAB file"):
        listed = _apart(scipy_io.whosmat, io.BytesIO(source.data))
        cells = sum(math.prod(shape) for _, shape, kind in listed if kind not in ("sparse", "logical"))
        check_size(cells, len(source.data), source.name)
        loaded = _apart(scipy_io.loadmat, io.BytesIO(source.data), simplify_cells=True)
        variables = {name: _checked(value) for name, value in _flatten(loaded).items()}
    return _from_variables(variables, source, options)


def _apart(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call in another process, since one wrong byte can crash scipy's MATLAB reader."""
    try:
        return _worker().submit(function, *arguments, **options).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise ValueError("it is damaged") from None


@cache
def _worker() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    # Neither a crash nor Ctrl-C should have it print a traceback.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env={"PYTHONFAULTHANDLER": ""}, **deaf)


def _checked(matrix: Any) -> Any:
    """scipy trusts the indices of a compressed matrix, and reads outside it if they are wrong."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return {name: value for name, value in flat.items() if hasattr(value, "shape")}


def _from_variables(variables: Mapping[str, Any], source: InputFile, options: ReadOptions) -> Listing:
    tables = [name for name, value in variables.items() if value.ndim > 1 and value.dtype.kind in "biuf"]
    square = [name for name in tables if variables[name].shape == (variables[name].shape[0],) * 2]
    choices = [options.sheet] if options.sheet else square or tables
    if len(choices) != 1 or choices[0] not in variables:
        fault = f"has no variable {options.sheet!r}" if options.sheet else f"holds {len(choices)} matrices"
        offered = ", ".join(square or variables) or "nothing"
        raise InputError(f"{source.name} {fault}. Choose with `sheet` from: {offered}.")
    name = choices[0]
    listing = from_array(variables[name], source.name, options).noting(f"The graph is the variable {name!r}.")
    labels = {
        other: [str(label).strip() for label in value]
        for other, value in variables.items()
        if value.shape == (len(listing.ids),) and all(isinstance(label, str) for label in value)
    }
    distinct = [other for other, texts in labels.items() if len(set(texts) - {""}) == len(texts)]
    if listing.numbered and len(distinct) == 1 and not options.nodes:
        listing = replace(listing, ids=pl.Series(labels[distinct[0]]), numbered=False)
        return listing.noting(f"Vertices go by {distinct[0]!r}.")
    return listing
