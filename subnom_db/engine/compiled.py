"""Loops that numba compiles on their first use after an install, and then keeps on disk."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from ..model.progress import log

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function, **options: Any) -> _Function:
    """Without the GIL, so that threads and Ctrl-C work while it runs."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def inner(function: _Function, **options: Any) -> _Function:
    """For a loop that only compiled code calls, and that makes no array.

    Counting references to its arguments would cost more than it does, and wrappers would slow compiling.
    """
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(error_model="numpy", **bare, **options)(function))


def inlined(function: _Function) -> _Function:
    return inner(function, forceinline=True)


@cache
def _announce() -> None:
    log.info("Compiling, which only the first use after an install has to wait for.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
