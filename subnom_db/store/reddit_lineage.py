"""People's decisions on leads, and the watchlist. Both go with their graph."""

from collections.abc import Callable, Sequence

import msgspec

from ..model.errors import ConflictError
from ..model.lineage import Rename
from ..model.records import GraphRecord
from ..model.text import counted
from .blocks import block_key
from .connection import Reader, Store, Transaction
from .drafts import hold
from .reddit import read_state


def read_renames(reader: Reader, graph_key: str) -> list[Rename]:
    """Oldest first."""
    return [
        msgspec.convert(row["rename"], Rename) for row in reader.read("reddit/renames", graph_key=graph_key)
    ]


def write_rename(
    store: Store, graph: GraphRecord, rename: Rename, check: Callable[[Sequence[Rename]], None]
) -> None:
    """`check` sees the decisions so far while no other can arrive, and raises to refuse."""

    def write(transaction: Transaction) -> None:
        hold(transaction, graph.key)
        if rename not in (earlier := read_renames(transaction, graph.key)):
            check(earlier)
            transaction.run(
                "reddit/record_rename",
                graph_key=graph.key,
                rename=vars(rename),
                old_key=block_key(graph.key, (rename.last_period, rename.subreddit)),
                new_key=block_key(graph.key, (rename.first_period, rename.successor)),
            )

    store.transact(write, idempotent=True)


def check_renames(reader: Reader, graph: GraphRecord, *, discard: bool) -> None:
    """Decisions on leads are verdicts too: refuse to remove a graph that has any."""
    if not discard and (renames := read_renames(reader, graph.key)):
        raise ConflictError(
            f"That would discard {counted(len(renames), 'decision')} on renames. Nothing was changed. "
            f"`subnom lineage list {graph.name} --all --format csv` saves them, and --discard-verdicts goes "
            "ahead."
        )


def change_watchlist(
    store: Store, graph: GraphRecord, change: Callable[[Sequence[str]], list[str]]
) -> list[str]:
    def write(transaction: Transaction) -> list[str]:
        hold(transaction, graph.key)
        watchlist = change(read_state(transaction, graph).watchlist)
        transaction.run("reddit/set_watchlist", graph_key=graph.key, watchlist=watchlist)
        return watchlist

    return store.transact(write)
