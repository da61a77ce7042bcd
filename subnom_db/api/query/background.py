"""Work on a stored query that finishes behind the call that began it, such as a search after a verdict."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from threading import Lock

from ...store.connection import Store

_lock = Lock()
_unfinished: dict[Future[None], tuple[Store, str]] = {}


def begin(worker: Executor, store: Store, query: str, work: Callable[[], None]) -> None:
    with _lock:
        future = worker.submit(work)
        _unfinished[future] = store, query
    future.add_done_callback(_forget)


def under_way(*, store: Store | None = None, query: str | None = None) -> list[Future[None]]:
    """What this process has begun and not finished, on that store or that query."""
    with _lock:
        return [each for each, (on, about) in _unfinished.items() if on is store or about == query]


def finish(*, store: Store | None = None, query: str | None = None) -> None:
    """Wait for what is `under_way`."""
    wait(under_way(store=store, query=query))


def _forget(future: Future[None]) -> None:
    with _lock:
        del _unfinished[future]
