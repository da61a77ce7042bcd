"""Notes and progress for whoever is watching. The command line listens; a library caller need not."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Watcher: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("subnom_db")
"""`log.info` lines are the notes that the command line prints on standard error."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
log.addFilter(lambda record: not _quiet.get())


@contextmanager
def progress(task: str, total: float | None = None) -> Iterator[Advance]:
    """Yield a function to call with each amount of `total` that gets done."""
    watch = watcher.get()
    if watch is None:
        yield lambda amount: None
    else:
        with watch(task, total) as advance:
            yield advance


@contextmanager
def quietly() -> Iterator[None]:
    """Leave out the notes of this thread or task, for work whose notes the user has had before."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)
