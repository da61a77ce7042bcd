"""Write out of sight, publish in one transaction, and clear away what was never published.

Everything that a load or a partition writes belongs to one `SubnomPart`: vertices, blocks and blobs name it
in `_part`, and other nodes point at it with `SUBNOM_OWNED_BY`. A part is hidden while it is
labelled `SubnomDraft`.
"""

import os
import secrets
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol, TypeVar

import psutil
from neo4j import Record

from ..model.errors import ChangedError, DatabaseError
from ..model.progress import log, progress
from .cache import forget_other_graphs, has_cached_graphs
from .driver import Connection, Reader, Transaction

Result = TypeVar("Result")

_HEARTBEAT_SECONDS = 10
_SILENCE_SECONDS = 3600
_DELETE_LIMITS = {"owned": 5_000, "vertices": 10_000, "blocks": 500, "blobs": 8}
_EDGE_DELETE_LIMIT = 20_000
_VERTEX_PAGE = 1_000


class Writer(Protocol):
    """Runs statements that write to one part, whose key they get as `$part`."""

    def write(self, name: str, /, **parameters: Any) -> list[Record]: ...


class InPlace(NamedTuple):
    """Changes a published part, within one transaction that holds it."""

    transaction: Transaction
    key: str

    def write(self, name: str, /, **parameters: Any) -> list[Record]:
        return self.transaction.run(name, part=self.key, **parameters)


class Draft:
    def __init__(self, store: Connection, graph_key: str | None) -> None:
        self.store = store
        self.key = secrets.token_hex(6)
        self.graph_key = graph_key or self.key
        self.published = False
        self._last_heartbeat = time.monotonic()

    def write(self, name: str, /, **parameters: Any) -> list[Record]:
        """Run one batch in its own transaction, with this draft's key as `$part`."""
        if time.monotonic() - self._last_heartbeat > _HEARTBEAT_SECONDS:
            self._last_heartbeat = time.monotonic()
            if not any(alive for (alive,) in self.store.write("drafts/heartbeat", key=self.key)):
                raise ChangedError()
        return self.store.write(name, part=self.key, **parameters)

    def publish(
        self, work: Callable[[Transaction], Result], *, together_with: Sequence["Draft"] = ()
    ) -> Result | None:
        """Make the draft visible, in one transaction with `work`. If `work` raises, nothing is published.

        Returns what `work` returns, or None if the commit went through without its answer arriving.
        """
        drafts = [self, *together_with]

        def attempt(transaction: Transaction) -> Result | None:
            for each in drafts:
                if each.graph_key != each.key:
                    hold(transaction, each.graph_key)
                if not (rows := transaction.run("drafts/publish", key=each.key)):
                    raise ChangedError()
            return work(transaction) if rows[0]["was_draft"] else None

        result = self.store.transact(attempt, idempotent=True)
        for each in drafts:
            each.published = True
        return result


@contextmanager
def draft(store: Connection, graph_key: str | None = None) -> Iterator[Draft]:
    """A new part of the graph with that key, or the first part of a new graph, whose key it then is.

    Unless it gets published, it is cleared away: at once, or after an interruption by a later write.
    """
    sweep(store)
    new = Draft(store, graph_key)

    def open_draft(transaction: Transaction) -> None:
        if graph_key is not None:
            hold(transaction, graph_key)
        transaction.run("drafts/open", key=new.key, graph_key=new.graph_key, writer=this_writer())

    store.transact(open_draft, idempotent=True)
    interrupted = False
    try:
        yield new
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        if not new.published:
            with suppress(DatabaseError):
                store.write("drafts/abandon", key=new.key)
        if not interrupted:
            sweep(store)


def hold(transaction: Transaction, key: str) -> None:
    """Keep a published part from being retired until the transaction ends. Hold a graph before its parts."""
    if not any(published for (published,) in transaction.run("drafts/hold", key=key)):
        raise ChangedError()


def confirm_published(reader: Reader, keys: Sequence[str]) -> None:
    """Call after reading: a part is retired before any of it is deleted, so the read was whole."""
    if reader.read("drafts/published", keys=list(keys))[0]["published"] < len(set(keys)):
        raise ChangedError()


def retire(transaction: Transaction, keys: Sequence[str]) -> None:
    """Hide parts, for `sweep` to delete."""
    transaction.run("drafts/retire", keys=list(keys))


def sweep(store: Connection) -> None:
    """Delete retired parts, and drafts whose writer is gone. What fails here is left for the next sweep."""
    try:
        for row in store.read("drafts/list"):
            if not row["retired"] and writer_is_gone(row):
                store.write("drafts/abandon", key=row["key"])
        for row in store.read("drafts/list"):
            if row["retired"]:
                with progress("Clearing old data"):
                    _delete(store, row["key"])
        if has_cached_graphs(store.endpoint):
            forget_other_graphs(store.endpoint, store.read("drafts/graph_keys")[0]["keys"])
    except (DatabaseError, ChangedError) as error:
        log.debug("Old data is left for a later command to clear: %s", error)


def this_writer() -> dict[str, Any]:
    return {"host": socket.gethostname(), "pid": os.getpid(), "started": psutil.Process().create_time()}


def writer_is_gone(row: Record) -> bool:
    """From the fields of `this_writer`, and for another machine's writer its `silent_seconds`."""
    if row["host"] != socket.gethostname():
        return bool((row["silent_seconds"] or 0) > _SILENCE_SECONDS)
    try:
        process = psutil.Process(row["pid"])
        # A start time is derived from the boot time, which moves a little when the clock is adjusted.
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - row["started"]) > 60
    except psutil.NoSuchProcess:
        return True


def _delete(store: Connection, key: str) -> None:
    # Edges go first, in bounded batches, because a hub can have millions.
    after = ""
    while True:
        ((deleted, vertices, last),) = store.write(
            "drafts/delete_edges", key=key, after=after, vertices=_VERTEX_PAGE, limit=_EDGE_DELETE_LIMIT
        )
        if deleted < _EDGE_DELETE_LIMIT:
            if vertices < _VERTEX_PAGE:
                break
            after = last
    for kind, limit in _DELETE_LIMITS.items():
        while store.write(f"drafts/delete_{kind}", key=key, limit=limit)[0]["deleted"] == limit:
            pass
    store.write("drafts/delete_part", key=key)
