"""People's decisions on leads, and the watchlist. Both go with their graph."""

from collections.abc import Callable, Sequence

import msgspec

from ..model.errors import ConflictError
from ..model.lineage import Rename
from ..model.records import GraphRecord
from ..model.text import counted
from .blocks import block_key
from .drafts import hold
from .driver import Connection, Reader, Transaction
from .reddit import read_state


def read_renames(reader: Reader, graph_key: str) -> list[Rename]:
    """Oldest first."""
    stored = (row["rename"] for row in reader.read("reddit/renames", graph_key=graph_key))
    # The first release gave decisions no id.
    return [msgspec.convert({"confirmed": None, "id": each["time"], **each}, Rename) for each in stored]


def lock_renames(transaction: Transaction, graph_key: str) -> list[Rename]:
    """The decisions so far. No other can arrive until the transaction ends."""
    hold(transaction, graph_key)
    return read_renames(transaction, graph_key)


def write_rename(transaction: Transaction, graph_key: str, rename: Rename) -> None:
    transaction.run(
        "reddit/record_rename",
        graph_key=graph_key,
        rename=vars(rename),
        old_key=block_key(graph_key, (rename.last_period, rename.subreddit)),
        new_key=block_key(graph_key, (rename.first_period, rename.successor)),
    )


def check_renames(reader: Reader, graph: GraphRecord, *, discard: bool) -> None:
    """Decisions on leads are verdicts too: refuse to remove a graph that has any."""
    if not discard and (renames := read_renames(reader, graph.key)):
        raise ConflictError(
            f"That would discard {counted(len(renames), 'decision')} on renames. Nothing was changed. "
            "Save the graph's lineage with its history to keep them, and set `discard_verdicts` to go ahead."
        )


def change_watchlist(
    store: Connection, graph: GraphRecord, change: Callable[[Sequence[str]], list[str]]
) -> list[str]:
    def write(transaction: Transaction) -> list[str]:
        hold(transaction, graph.key)
        watchlist = change(read_state(transaction, graph).watchlist)
        transaction.run("reddit/set_watchlist", graph_key=graph.key, watchlist=watchlist)
        return watchlist

    return store.transact(write)
