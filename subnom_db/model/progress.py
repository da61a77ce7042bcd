"""Notes and progress for whoever is watching. The command line listens, and a notebook shows a bar."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from html import escape
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Watcher: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

_REDRAW_SECONDS = 0.2

log = logging.getLogger("subnom_db")
"""`log.info` lines are the notes that the command line prints on standard error."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
log.addFilter(lambda record: not _quiet.get())


@contextmanager
def progress(task: str, total: float | None = None) -> Iterator[Advance]:
    """Yield a function to call with each amount of `total` that gets done."""
    watch = watcher.get()
    if watch is None and _in_notebook():
        watch = _NotebookBar().watch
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


def _in_notebook() -> bool:
    shell = "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel") and threading.current_thread() is threading.main_thread()


class _NotebookBar:
    """One line of a cell's output. Inner tasks take turns in it, and it is emptied at the end."""

    def __init__(self) -> None:
        self._display = sys.modules["IPython.display"]
        self._handle = self._display.display(self._display.HTML(""), display_id=True)
        self._drawn = 0.0

    @contextmanager
    def watch(self, task: str, total: float | None) -> Iterator[Advance]:
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if time.monotonic() - self._drawn > _REDRAW_SECONDS:
                value = f' value="{done / total:.3f}"' if total else ""
                self._show(f"<progress{value}></progress> {escape(task)}…")

        outermost, token = watcher.get() is None, watcher.set(self.watch)
        try:
            advance(0)
            yield advance
        finally:
            watcher.reset(token)
            if outermost:
                self._show("")

    def _show(self, html: str) -> None:
        self._drawn = time.monotonic()
        if self._handle is not None:
            self._handle.update(self._display.HTML(html))
