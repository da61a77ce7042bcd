"""Load Reddit dumps into a new or an existing graph, and turn packed blocks into native nodes."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby, islice
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np

from ...engine.reddit.layout import RecordLayout
from ...engine.reddit.paper_graph import block_graph, graph_sizes, side_by_side
from ...engine.reddit.profile import PROFILE_VERSION, describe_layout
from ...model.address import Address, check_name
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.progress import log, progress
from ...model.records import GraphRecord
from ...model.reddit import (
    BlockName,
    Blocks,
    DumpOptions,
    DumpTally,
    Period,
    Records,
    distinct_records,
    in_batches,
    join_records,
    pack_records,
    record_keys,
    subreddit_name,
    unpack_records,
)
from ...model.text import counted
from ...parallel import parallel_map
from ...store.connection import Store
from ...store.drafts import draft
from ...store.graphs import check_graph_name, find_graph, list_graphs
from ...store.queries import list_queries
from ...store.reddit import KIND, BlockEntry, LoadJournal, RedditState, read_state
from ...store.reddit_lineage import check_renames, read_renames
from ...store.reddit_update import PackedBlock, Update
from ..loading.saving import report_loss
from ..sources.stored import again_if_replaced
from .source import RedditSource, check_unpacked_size

NATIVE_UP_TO = 100_000
"""A load of more threads and comments than this stays packed, unless told otherwise."""


@dataclass(frozen=True)
class RedditLoad:
    graph: GraphRecord
    lines: DumpTally
    added: int
    """Threads and comments that the graph did not have."""
    blocks: int
    """New or changed."""
    periods: tuple[str, ...] = ()
    """Those that these blocks are in."""


@dataclass(frozen=True)
class RedditPreview:
    """What some files hold. Counts are of threads and comments, and include any that a graph has already."""

    lines: DumpTally
    periods: dict[str, int]
    """Oldest first."""
    subreddits: dict[str, int]
    """Largest first."""
    summary: str
    """That, and what a load would do with them, in a few sentences."""


@again_if_replaced
def load_reddit(
    store: Store,
    name: str,
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    period: Period | None = None,
    subreddits: str | Iterable[str] = (),
    since: date | str | None = None,
    until: date | str | None = None,
    min_size: int = 0,
    max_size: int | None = None,
    profile_posts: bool = False,
    native: bool | None = None,
    replace: bool = False,
    discard_verdicts: bool = False,
) -> RedditLoad:
    """Add Reddit data to the graph `name`, all or nothing. What it already has is left as it is.

    Parameters
    ----------
    name
        Of a new graph, or of a Reddit graph to extend. `unload` takes an extension back.
    files
        Dumps, tables or API responses, or folders of them.
    period
        By default the graph's own, or "week" for a new one.
    subreddits, since, until
        Keep only these subreddits, and only these UTC days, both ends included.
    min_size, max_size
        Leave out a new block unless its number of vertices is in this range.
    profile_posts
        Keep what was written on accounts' own pages. That stores those accounts' names.
    native
        Whether each thread and comment becomes a node too. By default, up to 100,000 of them do.
    replace, discard_verdicts
        Start the graph afresh, and do so even if it has verdicts.

    Returns
    -------
    RedditLoad
        The graph, and what became of the lines.

    Examples
    --------
    >>> from pathlib import Path
    >>> from subnom_db.engine.reddit.invent import write_invented_dumps
    >>> files = write_invented_dumps(Path("dumps"))
    >>> db.load_reddit("forum", files[:4], period="month", native=False).periods
    ('2024-01', '2024-02')
    >>> _ = db.drop("forum")
    """
    source, state = _target(store, check_name("graph", name), period, replace, discard_verdicts)
    wanted = _names(subreddits)
    options = DumpOptions(state.period, wanted, _day(since), _day(until), profile_posts)
    tally, batches = _read(files, options, state)
    if native:
        check_unpacked_size("This load", tally.records)
    old = source.record if source else None
    native = tally.records <= NATIVE_UP_TO if native is None else native

    with (
        draft(store, old.key if old else None) as new,
        progress("Storing blocks", tally.records) as advance,
    ):
        update = Update(new, name, state, old, wanted)
        unpacked: dict[BlockName, Records] = {}
        added = changed = outside = 0
        periods, old_records = set[str](), dict[BlockName, bytes]()
        for packed in parallel_map(
            pack_blocks, in_batches(_with_stored(batches, source, old_records)) if source else batches
        ):
            for block in packed:
                index, entry = update.stored(block.name[0]), block.entry
                before = index.blocks.get(block.name[1])
                # The rest of a block that was too large stays out with it.
                vertices = max(entry.vertices, index.left_out.get(block.name[1], (0, 0))[1])
                advance(entry.size)
                if not before and not min_size <= vertices <= (vertices if max_size is None else max_size):
                    update.leave_out(block)
                    outside += 1
                    continue
                if native or (before and before.native):
                    unpacked[block.name] = unpack_records(block.records)
                update.put(block, native=block.name in unpacked)
                added, changed = added + entry.size - (before.size if before else 0), changed + 1
                periods.add(block.name[0])
        if outside:
            log.info("Left out %s for their size.", counted(outside, "block"))
        if update.finish():
            if old and added:
                queries = frozenset(each.id for each in list_queries(store) if each.graph_key == old.key)
                update.write_journal(LoadJournal(queries, len(read_renames(store, old.key))), old_records)
            write_native_blocks(update, unpacked)
            report_loss(update.publish(replace_graph=replace, discard_verdicts=discard_verdicts))
        elif source is None:
            why = "that pass the filters" if tally.filtered or outside else "in a subreddit"
            raise InputError(f"The files hold no threads or comments {why}, so nothing was loaded.")
    return RedditLoad(find_graph(store, name), tally, added, changed, tuple(sorted(periods)))


def preview_reddit(
    store: Store,
    name: str,
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    period: Period | None = None,
    subreddits: str | Iterable[str] = (),
    since: date | str | None = None,
    until: date | str | None = None,
    profile_posts: bool = False,
    replace: bool = False,
) -> RedditPreview:
    """Read Reddit data as `load_reddit` would, and store nothing.

    Parameters
    ----------
    name, files, period, subreddits, since, until, profile_posts, replace
        As in `load_reddit`.

    Returns
    -------
    RedditPreview
        The periods and subreddits of the files.

    Examples
    --------
    >>> from pathlib import Path
    >>> from subnom_db.engine.reddit.invent import write_invented_dumps
    >>> files = write_invented_dumps(Path("dumps"))
    >>> list(db.preview_reddit("new", files[:4], period="month").periods)
    ['2024-01', '2024-02']
    """
    source, state = _target(store, check_name("graph", name), period, replace, discard_verdicts=True)
    options = DumpOptions(state.period, _names(subreddits), _day(since), _day(until), profile_posts)
    tally, batches = _read(files, options, state)
    by_period, by_subreddit = Counter[str](), Counter[str]()
    for blocks in batches:
        for (when, subreddit), records in blocks:
            by_period[when] += len(records)
            by_subreddit[subreddit] += len(records)
    if not by_period:
        raise InputError("The files hold no threads or comments that would be loaded.")
    largest, periods = dict(by_subreddit.most_common()), dict(sorted(by_period.items()))
    held = (
        f"{by_period.total():,} posts and comments of {counted(len(largest), 'subreddit')} "
        f"({', '.join(f'r/{each}' for each in islice(largest, 3))}{', …' * (len(largest) > 3)}) "
        f"in {counted(len(periods), state.period)}, {_span(periods)}"
    )
    outcome = f"They would {'replace' if replace else 'be stored as new data called'} {name}."
    if source:
        known = sum(map(source.timeline.knows, largest))
        outcome = (
            f"They would be added to {name}, which covers {_span(state.indexes)} and has {known:,} of "
            "these subreddits."
        )
    return RedditPreview(tally, periods, largest, f"The files hold {held}. {outcome}")


@again_if_replaced
def unpack(store: Store, address: str | Address) -> int:
    """Give the packed blocks at or under `address` native nodes and relationships, and count those blocks."""
    address = Address.parse(address)
    source = RedditSource.open(store, address.graph)
    source.row(address)
    packed = {name: entry for name, entry in source.entries(address.path).items() if not entry.native}
    check_unpacked_size(str(address), sum(entry.vertices for entry in packed.values()))
    if packed:
        with draft(store, source.record.key) as new:
            update = Update(new, address.graph, source.state, source.record)
            for name in packed:
                update.mark_native(name)
            update.finish()
            write_native_blocks(update, dict(source.records(packed)))
            update.publish()
    return len(packed)


def pack_blocks(blocks: Blocks) -> list[PackedBlock]:
    """Everything that is stored for each block."""
    layout = RecordLayout.of(blocks.records, blocks.starts)
    vertices, edges = (counts.tolist() for counts in graph_sizes(layout))
    packed = []
    for place, ((name, records), profile) in enumerate(zip(blocks, describe_layout(layout), strict=True)):
        entry = BlockEntry("", len(records), vertices[place], edges[place], PROFILE_VERSION, native=False)
        days = frozenset(np.unique(records["time"] // 86_400).tolist())
        packed.append(PackedBlock(name, pack_records(records), profile.pack(), entry, days))
    return packed


def _target(
    store: Store, name: str, period: Period | None, replace: bool, discard_verdicts: bool
) -> tuple[RedditSource | None, RedditState]:
    """The graph to extend, if any, and the state to start from."""
    if period is not None and period not in get_args(Period):
        raise NotFoundError.among("period", period, get_args(Period))
    old = next(iter(list_graphs(store, name)), None)
    if old is not None and old.kind == KIND and not replace:
        source = RedditSource(store, old)
        if period not in (None, source.state.period):
            raise ConflictError(
                f"{name!r} is divided by {source.state.period}. Leave out `period` to extend it, "
                "or choose another name."
            )
        return source, source.state
    check_graph_name(store, name, replace=replace, discard_verdicts=discard_verdicts)
    if old is None or old.kind != KIND:
        return None, RedditState(period or "week", secrets.token_bytes(32), {})
    check_renames(store, old, discard=discard_verdicts)
    before = read_state(store, old)
    return None, RedditState(period or before.period, secrets.token_bytes(32), {}, before.watchlist)


def _with_stored(
    batches: Iterable[Blocks], source: RedditSource, old_records: dict[BlockName, bytes]
) -> Iterator[tuple[BlockName, Records]]:
    """Join each block with what the graph has of it, and drop the blocks that bring nothing new.

    `old_records` gets, for each block that grows, a bit for each of its records that it had before.
    """
    spelling = {name.casefold(): name for _, name in source.entries(())}
    for blocks in batches:
        names = [(period, spelling.get(name.casefold(), name)) for period, name in blocks.names]
        for period, group in groupby(Blocks(names, blocks.starts, blocks.records), lambda block: block[0][0]):
            arriving = dict(group)
            known = source.index(period).blocks if period in source.state.indexes else {}
            for name, stored in source.records([name for name in arriving if name[1] in known]):
                if len(joined := distinct_records(join_records([stored, arriving.pop(name)]))) > len(stored):
                    old_records[name] = np.packbits(
                        np.isin(record_keys(joined), record_keys(stored))
                    ).tobytes()
                    yield name, joined
            yield from arriving.items()


def write_native_blocks(update: Update, blocks: Mapping[BlockName, Records]) -> None:
    if blocks:
        graphs = {name: block_graph(name, records) for name, records in blocks.items()}
        update.write_native(side_by_side(graphs), {name: graph.n_vertices for name, graph in graphs.items()})


def _read(
    files: str | PathLike[str] | Iterable[str | PathLike[str]], options: DumpOptions, state: RedditState
) -> tuple[DumpTally, Iterator[Blocks]]:
    from ...loaders.reddit import read_dumps

    paths = [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]
    tally, batches = read_dumps(paths, options, state.hash_key)
    _report_lines(tally)
    return tally, batches


def _names(subreddits: str | Iterable[str]) -> frozenset[str]:
    return frozenset(map(subreddit_name, [subreddits] if isinstance(subreddits, str) else subreddits))


def _span(periods: Collection[str]) -> str:
    return " to ".join(sorted({min(periods), max(periods)}))


def _report_lines(tally: DumpTally) -> None:
    if tally.broken:
        more = ["..."] if tally.broken > len(tally.broken_places) else []
        log.info(
            "Skipped %s:\n  %s", counted(tally.broken, "broken line"), "\n  ".join(tally.broken_places + more)
        )
    if tally.without_subreddit:
        log.info("Skipped %s with no subreddit.", counted(tally.without_subreddit, "line"))
    if tally.profile_posts:
        log.info(
            "Left out %s on accounts' own pages, which give names away. Set `profile_posts` to keep them.",
            counted(tally.profile_posts, "post or comment", "posts and comments"),
        )
    if tally.filtered:
        log.info("The filters left out %s.", counted(tally.filtered, "line"))


def _day(day: date | str | None) -> date | None:
    try:
        return None if day is None else date.fromisoformat(str(day)[:10])
    except ValueError:
        raise InputError(f"{day!r} is not a date. Write it as 2016-04-30.") from None
