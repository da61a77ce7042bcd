"""Work that can be long: it waits in a bounded queue and is done off the threads that answer requests."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, Literal, TypeVar, cast

from pydantic import BaseModel, Field

from ..model.errors import ConflictError, NotFoundError
from ..model.progress import Advance, log, watcher
from .failures import Failure, Refusal, describe_failure
from .limits import KEPT_READ_RUNS, KEPT_UNREAD_RUNS, MAX_OPEN_RUNS, QUICK_WORKERS, SLOW_WORKERS

Result = TypeVar("Result")

_MAX_NOTES = 200
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class Run(BaseModel, Generic[Result]):
    id: str
    status: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str | None = Field(default=None, description="What it is doing now.")
    progress: float | None = Field(default=None, description="How much of that is done, from 0 to 1.")
    notes: list[str] = Field(default=[], description="What the command line would say on standard error.")
    result: Result | None = None
    failure: Failure | None = None

    def raise_failure(self) -> None:
        if self.failure is not None:
            raise Refusal(self.failure.status, self.failure.error, self.failure.detail)


class _NoteTaker(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notes = _notes.get()
        if notes is not None and len(notes) < _MAX_NOTES and record.levelno < logging.ERROR:
            notes.append(record.getMessage())


_NOTE_TAKER = _NoteTaker()


class Runs:
    """Call this only from the event loop. Slow work has its own workers, so no query waits behind it."""

    def __init__(self) -> None:
        self._quick = ThreadPoolExecutor(QUICK_WORKERS, "quick")
        self._slow = ThreadPoolExecutor(SLOW_WORKERS, "slow")
        self._runs: dict[str, Run[Any]] = {}
        self._open: dict[str, tuple[ThreadPoolExecutor, Future[None], asyncio.Future[None]]] = {}
        # Finished runs, oldest first. However many are read at once, they never push out one that is awaited.
        self._unread: list[str] = []
        self._read: list[str] = []
        log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
        log.addHandler(_NOTE_TAKER)

    def start(self, work: Callable[[], Result], *, slow: bool = False) -> Run[Result]:
        workers = self._slow if slow else self._quick
        if sum(entry[0] is workers for entry in self._open.values()) >= MAX_OPEN_RUNS:
            raise Refusal(429, "busy", f"{MAX_OPEN_RUNS} runs like this are waiting. Try again shortly.")
        run: Run[Any] = Run(id=f"w{secrets.token_hex(8)}")
        future = workers.submit(_perform, run, work)
        finished = asyncio.wrap_future(future)
        finished.add_done_callback(lambda _: self._retire(run.id))
        self._runs[run.id], self._open[run.id] = run, (workers, future, finished)
        return run

    async def wait(self, run_id: str, seconds: float | None) -> Run[Any]:
        """The run as it stands once it finishes or the time is up."""
        run = self._find(run_id)
        if run_id in self._open:
            await asyncio.wait([self._open[run_id][2]], timeout=seconds)
        if run_id in self._unread:
            self._unread.remove(run_id)
            self._keep(run_id, self._read, KEPT_READ_RUNS)
        return run.model_copy()

    async def complete(self, work: Callable[[], Result]) -> Result:
        """For a page, which cannot poll: take a turn in the queue, and wait however long it takes."""
        run = self.start(work)
        await self.wait(run.id, None)
        run.raise_failure()
        return cast(Result, run.result)

    def cancel(self, run_id: str) -> Run[Any]:
        run = self._find(run_id)
        if run.status != "cancelled" and not (run_id in self._open and self._open[run_id][1].cancel()):
            raise ConflictError(f"Run {run_id} has started, and only a queued run can be cancelled.")
        run.status = "cancelled"
        return run

    def close(self) -> None:
        for workers in (self._quick, self._slow):
            workers.shutdown(wait=False, cancel_futures=True)

    def _find(self, run_id: str) -> Run[Any]:
        if run_id not in self._runs:
            raise NotFoundError(
                f"There is no run {run_id!r}. The service forgets old runs, and all of them when it stops. "
                "What they stored stays."
            )
        return self._runs[run_id]

    def _retire(self, run_id: str) -> None:
        del self._open[run_id]
        self._keep(run_id, self._unread, KEPT_UNREAD_RUNS)

    def _keep(self, run_id: str, kept: list[str], most: int) -> None:
        kept.append(run_id)
        if len(kept) > most:
            del self._runs[kept.pop(0)]


def _perform(run: Run[Result], work: Callable[[], Result]) -> None:
    @contextmanager
    def watch(task: str, total: float | None) -> Iterator[Advance]:
        def advance(amount: float) -> None:
            run.progress = min(1.0, (run.progress or 0) + amount / total) if total else None

        outer = run.stage, run.progress
        run.stage, run.progress = task, 0.0 if total else None
        try:
            yield advance
        finally:
            run.stage, run.progress = outer

    watcher.set(watch)
    _notes.set(run.notes)
    run.status = "running"
    try:
        run.result = work()
        run.status = "done"
    except BaseException as error:  # A panic in a Rust library is no Exception.
        run.failure = describe_failure(error)
        run.status = "failed"
