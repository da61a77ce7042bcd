"""Add blocks to a Reddit graph, or put new versions in their place, and publish them all at once.

A block's node stays when its contents change, because queries and verdicts point at it.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from ..model.address import GIVEN, Address, BlockPath
from ..model.errors import ChangedError
from ..model.graph import Graph
from ..model.records import GraphRecord, HierarchyRecord
from ..model.reddit import BlockName
from .blobs import BlobWriter
from .blocks import block_key
from .connection import Transaction
from .drafts import Draft
from .graphs import publish_graph
from .hierarchies import block_properties
from .native import batches, handles_of, link, write_native
from .reddit import (
    KIND,
    BlockEntry,
    LoadJournal,
    PeriodBefore,
    PeriodIndex,
    RedditState,
    journal_name,
    read_indexes,
    read_state,
)
from .removal import Loss

_BUNDLE_BYTES = 2**20
_BLOCKS_AT_ONCE = 5_000


@dataclass(frozen=True)
class PackedBlock:
    name: BlockName
    records: bytes
    profile: bytes
    entry: BlockEntry
    """Its bundle, and whether it is native, are settled on writing."""
    days: frozenset[int]


class Update:
    def __init__(
        self, draft: Draft, name: str, state: RedditState, old: GraphRecord | None, only: Iterable[str] = ()
    ) -> None:
        """`old` is the graph that is being extended, and `state` its state or a new graph's.

        `only` has the subreddits that the load asked for, unless it asked for all.
        """
        self._draft, self._root, self._state, self._old = draft, Address(name), state, old
        self._stored: dict[str, PeriodIndex] = {}
        self._changes, self._only = PeriodIndex(), frozenset(name.casefold() for name in only)
        self._bundle: list[PackedBlock] = []
        self._bundle_bytes = self._bundle_count = 0
        self._blobs = BlobWriter(draft)
        self._indexes = dict(state.indexes)
        self._superseded: list[str] = []
        self._changed_rows: list[dict[str, Any]] = []
        self._was_native: list[str] = []
        self._vertices, self._edges = (old.vertices, old.edges) if old else (0, 0)
        self._blocks = old.hierarchy(GIVEN).blocks if old else 0
        self._period: str | None = None
        self._reverted: PeriodIndex | None = None
        self._removed: list[BlockPath] = []
        self._before: dict[str, PeriodBefore] = {}
        self._new_periods: list[dict[str, Any]] = []
        self._new_blocks: list[dict[str, Any]] = []
        if old is None:
            draft.write("blocks/create", rows=[self._row((), [], 0)])

    def stored(self, period: str) -> PeriodIndex:
        """The period as it was before this update."""
        if period not in self._state.indexes:
            return PeriodIndex()
        if period not in self._stored:
            self._stored |= read_indexes(self._draft.store, self._state, [period])
        return self._stored[period]

    def put(self, block: PackedBlock, *, native: bool) -> None:
        """Blocks come period by period."""
        self._enter(block.name[0])
        self._bundle.append(block)
        self._changes.days |= block.days
        self._changes.blocks[block.name[1]] = msgspec.structs.replace(
            block.entry, bundle=self._bundle_name, native=native
        )
        self._bundle_bytes += len(block.records) + len(block.profile)
        if self._bundle_bytes >= _BUNDLE_BYTES:
            self._write_bundle()

    def leave_out(self, block: PackedBlock) -> None:
        """Note its size, so that it is not taken to be absent."""
        self._enter(block.name[0])
        self._changes.days |= block.days
        known = self.stored(block.name[0]).left_out.get(block.name[1], (0, 0))
        self._changes.left_out[block.name[1]] = max(known, (block.entry.size, block.entry.vertices))

    def mark_native(self, name: BlockName) -> None:
        period, subreddit = name
        self._enter(period)
        self._changes.blocks[subreddit] = msgspec.structs.replace(
            self.stored(period).blocks[subreddit], native=True
        )

    def revert(self, period: str, index: PeriodIndex, new_blocks: Iterable[str]) -> None:
        """Remove these blocks, and restore what `index` notes. Blocks that shrink are `put` afterwards."""
        self._enter(period)
        gone = set(new_blocks)
        kept = {name: entry for name, entry in self.stored(period).blocks.items() if name not in gone}
        self._reverted = msgspec.structs.replace(index, blocks=kept)

    def write_journal(self, journal: LoadJournal, old_records: Mapping[BlockName, bytes]) -> None:
        """After `finish`. `journal` gets its periods here."""
        for (period, subreddit), flags in old_records.items():
            self._before[period].old_records[subreddit] = flags
        self._write_blob(
            journal_name(self._draft.key), msgspec.structs.replace(journal, periods=self._before)
        )
        self._blobs.flush()

    def finish(self) -> bool:
        """Write what is still waiting, and say whether anything changed."""
        self._enter(None)
        self._blobs.flush()
        self._write_blocks()
        return self._indexes != self._state.indexes

    def write_native(self, graph: Graph, blocks: Mapping[BlockName, int]) -> None:
        """After `finish`. `graph` holds the vertices of these blocks, so many of each, in their order."""
        vertices, keys = write_native(self._draft, self._root.graph, graph), list(map(self._key, blocks))
        handles = handles_of(
            self._draft.store.read("reddit/block_handles", part=self._draft.key, keys=keys), keys
        )
        for batch in batches(np.column_stack([vertices, np.repeat(handles, list(blocks.values()))])):
            link(self._draft, "blocks/link_vertices", batch[:, 0], batch[:, 1])

    def publish(
        self,
        *,
        replace_graph: bool = False,
        discard_verdicts: bool = False,
        first: Callable[[Transaction], None] | None = None,
    ) -> Loss | None:
        """Raises ChangedError if another load has published to this name meanwhile.

        `first` is more work for the same transaction.
        """
        key, name, old = self._draft.graph_key, self._root.graph, self._old
        fingerprint = (
            old.fingerprint
            if old and old.edges == self._edges and old.vertices == self._vertices
            else self._draft.key
        )
        if old and fingerprint != old.fingerprint:
            self._superseded.append(journal_name(old.fingerprint))

        def work(transaction: Transaction) -> Loss | None:
            loss = None
            if old is None:
                if not replace_graph and transaction.run("graphs/claim", name=name)[0]["key"] is not None:
                    raise ChangedError()
                given = HierarchyRecord(GIVEN, key, key, 0, 2, ("period", "subreddit"))
                record = GraphRecord(name, key, 0, 0, True, KIND, hierarchies={GIVEN: given})
                loss = publish_graph(
                    transaction, record, replace=replace_graph, discard_verdicts=discard_verdicts
                )
            elif read_state(transaction, old).indexes != self._state.indexes:
                raise ChangedError()
            if first:
                first(transaction)
            root = self._row((), [], len(self._indexes)) | {"size": self._vertices, "edges": self._edges}
            transaction.run("reddit/update_blocks", rows=[root, *self._changed_rows])
            totals = {
                "revision": self._draft.key,
                "vertices": self._vertices,
                "edges": self._edges,
                "blocks": self._blocks,
            }
            transaction.run("reddit/update_totals", key=key, fingerprint=fingerprint, **totals)
            state = vars(self._state) | {"indexes": msgspec.json.encode(self._indexes).decode()}
            transaction.run("reddit/set_state", graph_key=key, **state)
            if self._superseded:
                parts = {"trash": secrets.token_hex(6), "part": self._draft.key, "graph_key": key}
                transaction.run(
                    "reddit/discard", blob_names=self._superseded, block_keys=self._was_native, **parts
                )
            if self._removed:
                transaction.run("reddit/delete_blocks", keys=list(map(self._key, self._removed)))
            return loss

        return self._draft.publish(work)

    @property
    def _bundle_name(self) -> str:
        return f"{self._draft.key} bundle {self._bundle_count}"

    def _enter(self, period: str | None) -> None:
        if period != self._period:
            if self._period is not None:
                self._write_bundle()
                self._close_period(self._period)
            self._period, self._changes, self._reverted = period, PeriodIndex(), None

    def _close_period(self, period: str) -> None:
        old = self.stored(period)
        new, stored, changes = self._merged(old), old.blocks, self._changes.blocks
        index = new.blocks
        self._stored.pop(period, None)
        if not (index or stored) or new == old:
            return
        notes = msgspec.structs.replace(old, blocks={})
        self._before[period] = PeriodBefore(notes, [name for name in changes if name not in stored])
        if stored:
            unused = {entry.bundle for entry in stored.values()} - {entry.bundle for entry in index.values()}
            self._superseded += [
                f"{bundle} {contents}" for bundle in unused for contents in ("records", "profiles")
            ]
            self._superseded.append(self._indexes[period])
        if index:
            self._indexes[period] = f"{self._draft.key} index {period}"
            self._write_blob(self._indexes[period], new)
            row = self._row((period,), index.values(), len(index))
            (self._changed_rows if stored else self._new_periods).append(row)
        else:
            del self._indexes[period]
            self._removed.append((period,))
        for subreddit in stored.keys() - index.keys():
            self._removed.append((period, subreddit))
            self._forget((period, subreddit), stored[subreddit])
        for subreddit, entry in changes.items():
            row, before = (
                self._row((period, subreddit), [entry], 0) | {"native": entry.native},
                stored.get(subreddit),
            )
            (self._changed_rows if before else self._new_blocks).append(row)
            self._vertices, self._edges = self._vertices + entry.vertices, self._edges + entry.edges
            if before:
                self._forget((period, subreddit), before)
        self._blocks += len(index) - len(stored) + bool(index) - bool(stored)
        if len(self._new_blocks) >= _BLOCKS_AT_ONCE:
            self._write_blocks()

    def _forget(self, name: BlockName, entry: BlockEntry) -> None:
        self._vertices, self._edges = self._vertices - entry.vertices, self._edges - entry.edges
        if entry.native:
            self._was_native.append(self._key(name))

    def _merged(self, old: PeriodIndex) -> PeriodIndex:
        changes = self._changes
        if self._reverted:
            return msgspec.structs.replace(self._reverted, blocks=self._reverted.blocks | changes.blocks)
        blocks = old.blocks | changes.blocks
        left_out = {
            name: size for name, size in (old.left_out | changes.left_out).items() if name not in blocks
        }
        if not old.blocks:
            return PeriodIndex(blocks, left_out, self._only, changes.days)
        if not changes.days:
            # Nothing was loaded.
            return PeriodIndex(blocks, left_out, old.only, old.days)
        return PeriodIndex(
            blocks,
            left_out,
            old.only and self._only and old.only | self._only,
            old.days and old.days | changes.days,
        )

    def _write_bundle(self) -> None:
        if not self._bundle:
            return
        bundle = self._bundle_name
        self._write_blob(f"{bundle} records", {block.name[1]: block.records for block in self._bundle})
        self._write_blob(f"{bundle} profiles", {block.name[1]: block.profile for block in self._bundle})
        self._bundle, self._bundle_bytes, self._bundle_count = [], 0, self._bundle_count + 1

    def _write_blob(self, name: str, value: object) -> None:
        self._blobs.add(name, msgspec.msgpack.encode(value, order="deterministic"))

    def _write_blocks(self) -> None:
        for rows in (self._new_periods, self._new_blocks):
            for start in range(0, len(rows), _BLOCKS_AT_ONCE):
                some, by_parent = (
                    rows[start : start + _BLOCKS_AT_ONCE],
                    dict[BlockPath, list[dict[str, Any]]](),
                )
                for row in some:
                    by_parent.setdefault(tuple(row["path"][:-1]), []).append(row)
                groups = [
                    {"parent": self._key(parent), "rows": children} for parent, children in by_parent.items()
                ]
                if self._draft.write("reddit/link_blocks", groups=groups)[0]["created"] != len(some):
                    raise ChangedError()
            rows.clear()

    def _key(self, path: BlockPath) -> str:
        return block_key(self._draft.graph_key, path)

    def _row(self, path: BlockPath, entries: Iterable[BlockEntry], children: int) -> dict[str, Any]:
        entries = list(entries)
        row = block_properties(
            self._draft.graph_key, self._root.at(path), sum(entry.vertices for entry in entries), children
        )
        return row | {"edges": sum(entry.edges for entry in entries)}
