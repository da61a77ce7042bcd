"""Standard error: notes, progress bars and the one message of a failure."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import click

from ..model.errors import SubnomError
from ..model.progress import Advance, log, watcher
from ..model.text import for_terminal
from .flags import with_flags
from .interrupts import prompt_interrupts

if TYPE_CHECKING:
    from rich.progress import Progress


def note(text: str) -> None:
    # Not click.echo, which would bypass the stream that a progress bar puts in place.
    print(_printable_lines(text), file=sys.stderr)


@contextmanager
def notes_and_progress() -> Iterator[None]:
    handler = _Notes()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if os.environ.get("SUBNOM_DEBUG") else logging.INFO)
    log.propagate = False
    token = watcher.set(_bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        watcher.reset(token)
        log.removeHandler(handler)
        log.propagate = True


@contextmanager
def failures_as_messages() -> Iterator[None]:
    try:
        with prompt_interrupts(_say_interrupted):
            yield
    except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError, EOFError):
        raise
    except Exception as error:
        if os.environ.get("SUBNOM_DEBUG"):
            raise
        raise click.ClickException(_printable_lines(_message(error))) from error


def _say_interrupted() -> None:
    if _bars.cache_info().currsize:
        _bars().stop()
    note("Interrupted.")


def _message(error: Exception) -> str:
    if isinstance(error, SubnomError):
        return with_flags(str(error))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for that."
    return f"{type(error).__name__}: {error} (unexpected; SUBNOM_DEBUG=1 shows where)"


def _printable_lines(text: str) -> str:
    return "\n".join(map(for_terminal, text.split("\n")))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(with_flags(self.format(record)))


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def _bar(task: str, total: float | None) -> Iterator[Advance]:
    bars = _bars()
    bar = bars.add_task(for_terminal(task), total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)
        if not bars.tasks:
            bars.stop()
