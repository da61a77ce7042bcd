"""Open stored graphs, and start over when one is replaced."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import ParamSpec, TypeVar

from ...model.arrays import IntArray
from ...model.errors import ChangedError
from ...model.records import GraphRecord
from ...store.connection import Reader, Store
from ...store.graphs import find_graph
from .graph import GraphSource
from .source import Source, Sources

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_ATTEMPTS = 3


class StoredSources(Sources):
    """Opens each graph when it is first named. `left_out` has the outliers' positions in some of them."""

    def __init__(self, store: Store, left_out: Mapping[str, IntArray] | None = None) -> None:
        super().__init__()
        self.store, self._left_out = store, left_out or {}

    def __missing__(self, name: str) -> Source:
        self[name] = open_source(self.store, name, self._left_out.get(name))
        return self[name]

    def confirm(self, reader: Reader | None = None) -> None:
        for source in self.values():
            assert isinstance(source, GraphSource)
            source.confirm(reader)


def open_source(store: Store, graph: str | GraphRecord, left_out: IntArray | None = None) -> GraphSource:
    record = find_graph(store, graph) if isinstance(graph, str) else graph
    if record.kind == "reddit":
        from ..reddit.source import RedditSource

        return RedditSource(store, record)
    return GraphSource(store, record, left_out)


def again_if_replaced(work: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Start over when a graph is replaced under the work, so that the caller gets the old or the new."""

    @wraps(work)
    def attempts(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for _ in range(_ATTEMPTS - 1):
            try:
                return work(*args, **kwargs)
            except ChangedError:
                continue
        return work(*args, **kwargs)

    return attempts
