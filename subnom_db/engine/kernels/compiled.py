"""Decorators for the loops that numba compiles on first use, and the cache that keeps them on disk.

numba builds a function's callees and constants into its machine code, but its own cache notices changes only
to the function's file. So each module's code is kept under a digest of everything that went into it.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, event
from numba.extending import is_jitted

from ...model.files import cache_folder
from ...model.progress import log

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function, **options: Any) -> _Function:
    """Compile a loop that Python calls. It releases the GIL, so that threads and Ctrl-C work while it runs.

    Of another module it may use compiled functions, named tuples and numbers, each imported by name. Anything
    else, such as a fitted model or an array, must be an argument.
    """
    dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
    # This is how numba says that it cannot write to the cache. The loop is then compiled in each process.
    with suppress(RuntimeError):
        dispatcher._cache = _DigestCache(function)
    return cast(_Function, dispatcher)


def inner(function: _Function, **options: Any) -> _Function:
    """Compile a loop that only compiled code calls, and that makes no array.

    Counting references to its arguments would cost more than it does, and wrappers would slow compiling.
    """
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(error_model="numpy", **bare, **options)(function))


def inlined(function: _Function) -> _Function:
    """Like `inner`, for a few lines that are copied into each caller."""
    return inner(function, forceinline=True)


@cache
def _digest(module_name: str) -> str:
    """Of a module's source, the numbers that it imports, and the modules whose compiled code it can call."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    for name, value in vars(module).items():
        is_named_tuple = isinstance(value, type) and issubclass(value, tuple)
        if isinstance(value, Number):
            digest.update(f"{name}={value!r}".encode())
        elif (is_jitted(value) or is_named_tuple or value is compiled) and value.__module__ != module_name:
            digest.update(_digest(value.__module__).encode())
    return digest.hexdigest()[:16]


class _DigestLocator(caching._SourceFileBackedLocatorMixin, caching._CacheLocator):  # type: ignore[misc]
    """Tells numba where to keep one function."""

    def __init__(self, function: Any, source_file: str) -> None:
        self._py_file, self._lineno = source_file, function.__code__.co_firstlineno
        self._folder = cache_folder() / "compiled" / f"{function.__module__}-{_digest(function.__module__)}"

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name


class _DigestCache(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_DigestLocator,)


@cache
def _announce() -> None:
    log.info("Compiling, which only the first use after an install has to wait for.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("subnom_db."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
