"""Take back the last load that added to a Reddit graph."""

import numpy as np

from ...model.errors import ConflictError, InputError
from ...model.records import GraphRecord
from ...model.reddit import BlockName, Records, in_batches
from ...store.connection import Store, Transaction
from ...store.drafts import draft
from ...store.graphs import find_graph
from ...store.queries import lock_queries
from ...store.reddit import LoadJournal, read_journal
from ...store.reddit_lineage import lock_renames
from ...store.reddit_update import Update
from ...store.removal import find_loss, remove
from ..sources.stored import again_if_replaced
from .load import pack_blocks, write_native_blocks
from .source import RedditSource


@again_if_replaced
def unload(store: Store, graph: str) -> GraphRecord:
    """Remove what the last load added to a Reddit graph, with the queries that were asked since.

    Only that one load can be taken back, and not once a verdict rests on it. To take back a graph's first
    load, drop the graph.

    Parameters
    ----------
    graph
        The name of a Reddit graph.

    Returns
    -------
    GraphRecord
        The graph as it is again.

    Examples
    --------
    >>> from pathlib import Path
    >>> from subnom_db.engine.reddit.invent import write_invented_dumps
    >>> files = write_invented_dumps(Path("dumps"))
    >>> before = db.load_reddit("forum", files[:2], period="month", native=False).graph
    >>> _ = db.load_reddit("forum", files[2:4], native=False)
    >>> db.unload("forum").vertices == before.vertices
    True
    >>> _ = db.drop("forum")
    """
    source = RedditSource.open(store, graph)
    record = source.record
    if (journal := read_journal(store, record)) is None:
        raise InputError(f"{graph} has no added load to take back. To remove all of it, drop it.")
    with draft(store, record.key) as new:
        update, native = Update(new, graph, source.state, record), dict[BlockName, Records]()
        for period, before in sorted(journal.periods.items()):
            stored = source.index(period).blocks
            update.revert(period, before.index, before.new_blocks)
            grown = source.records((period, name) for name in before.old_records)
            for blocks in in_batches(
                (name, _kept(records, before.old_records[name[1]])) for name, records in grown
            ):
                for block, (name, records) in zip(pack_blocks(blocks), blocks, strict=True):
                    if stored[name[1]].native:
                        native[name] = records
                    update.put(block, native=name in native)
        update.finish()
        write_native_blocks(update, native)
        update.publish(first=lambda transaction: _remove_later_queries(transaction, record, journal))
    return find_graph(store, graph)


def _kept(records: Records, flags: bytes) -> Records:
    return np.asarray(records[np.unpackbits(np.frombuffer(flags, np.uint8), count=len(records)).astype(bool)])


def _remove_later_queries(transaction: Transaction, graph: GraphRecord, journal: LoadJournal) -> None:
    """They may name what is being removed."""
    later = [row["id"] for row in lock_queries(transaction, [graph.key]) if row["id"] not in journal.queries]
    loss = find_loss(transaction, [], later, replacing=False)
    if loss.verdicts or len(lock_renames(transaction, graph.key)) > journal.decisions:
        raise ConflictError("Answers were given since that load, and may rest on it. Nothing was changed.")
    if loss.needs_cascade:
        raise ConflictError(f"That would also remove {loss}. Nothing was changed.")
    remove(transaction, loss, later)
