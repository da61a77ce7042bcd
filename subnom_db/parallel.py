"""One way to divide work: over this machine's cores, or over a Dask cluster."""

import os
import pickle
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from .model.errors import MissingExtraError, UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)

_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


def core_count() -> int:
    """The cores this process may use, or SUBNOM_CORES."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(os.environ.get("SUBNOM_CORES") or allowed))


def worker_count() -> int:
    """How many items `parallel_map` would work on at once."""
    if _in_worker.get():
        return 1
    client = _cluster.get()
    return core_count() if client is None else max(1, sum(client.nthreads().values()))


@contextmanager
def use_scheduler(address: str | None) -> Iterator[None]:
    """Divide the work inside a `with` statement over a Dask cluster.

    Parameters
    ----------
    address
        Of the cluster's scheduler. None keeps the work local.

    Returns
    -------
    context manager
        It holds the connection to the scheduler.

    Examples
    --------
    >>> with use_scheduler(None):
    ...     list(parallel_map(abs, [-1, -2]))
    [1, 2]
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("A scheduler", "dask") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        token = _cluster.set(client)
        try:
            yield
        finally:
            _cluster.reset(token)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, processes: bool = False
) -> Iterator[Result]:
    """`map`, in order, with only a few items in flight, so that a long stream takes bounded memory.

    Threads suit work that releases the GIL; `processes` suits long pure-Python work. A call from inside
    a worker runs in that worker. For a cluster, `function` and the items must pickle and carry their seeds.
    """
    stream = iter(items)
    first = list(islice(stream, 2))
    stream = chain(first, stream)
    if _in_worker.get() or (_cluster.get() is None and min(len(first), core_count()) < 2):
        yield from map(function, stream)
        return
    with ExitStack() as stack:
        executor, workers = _executor(stack, processes)
        task = _sent_once(function)
        pending: deque[Future[Result]] = deque()
        try:
            for item in stream:
                pending.append(executor.submit(_run_in_worker, task, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KeyboardInterrupt:
            if processes and _cluster.get() is None:
                executor.shutdown(wait=False, kill_workers=True)  # type: ignore[call-arg]
            raise
        finally:
            for future in pending:
                future.cancel()


def _executor(stack: ExitStack, processes: bool) -> tuple[Executor, int]:
    if (client := _cluster.get()) is not None:
        return client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
    workers = core_count()
    if processes:
        from joblib.externals.loky import get_reusable_executor

        # A terminal sends Ctrl-C to the workers too, and each would print a traceback.
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        return get_reusable_executor(workers, env=_ONE_THREAD, **deaf), workers
    from threadpoolctl import threadpool_limits

    stack.enter_context(threadpool_limits(1))
    return stack.enter_context(ThreadPoolExecutor(workers)), workers


def _sent_once(function: Callable[[Item], Result]) -> Any:
    """A bound method can hold much data. On a cluster, each item's task then only refers to it."""
    if (client := _cluster.get()) is None:
        return function
    import cloudpickle

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_PickledFunction, cloudpickle.dumps(function), pure=False)


class _PickledFunction:
    """A function that travels as one string of bytes.

    Dask would send each array in it as a message part of its own, which takes seconds for many small ones.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return _PickledFunction, (self._pickled,)

    @cached_property
    def _function(self) -> Any:
        return pickle.loads(self._pickled)

    def __call__(self, item: Any) -> Any:
        return self._function(item)


def _run_in_worker(function: Callable[[Item], Result], item: Item) -> Result:
    token = _in_worker.set(True)
    try:
        return function(item)
    finally:
        _in_worker.reset(token)
