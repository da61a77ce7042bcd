"""Follow subreddits, and keep a watchlist."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...engine.reddit.activity_statistics import block_activity
from ...engine.reddit.calibration import CONVINCING
from ...model.address import Address
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.lineage import Activity, Lead, Track
from ...model.reddit import subreddit_name
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.reddit import read_state
from ...store.reddit_lineage import change_watchlist, read_renames
from ..sources.stored import again_if_replaced
from .leads import LeadQueries
from .source import RedditSource

MAX_WATCHED = 10_000


@again_if_replaced
def track(store: Store, graph: str, subreddit: str, *, top: int = 5, delta: str = "default") -> Track:
    """Follow a subreddit through its confirmed renames, and say where its people went.

    Parameters
    ----------
    subreddit
        Its name, in any case, or a link to it.
    top
        How many leads to give. Convincing and confirmed ones are always given.
    delta
        The evidence to use: "members", "structure" or, by default, both.

    Returns
    -------
    Track
        Its size in each period, and its leads. These are also the nominations of the stored query `query`.
    """
    if top < 1:
        raise InputError("`top` must be at least 1.")
    return _tracks(LeadQueries(store, graph, delta), [subreddit], top)[0]


@again_if_replaced
def sweep(
    store: Store,
    graph: str,
    earlier: str | None = None,
    later: str | None = None,
    *,
    min_probability: float = CONVINCING,
    delta: str = "default",
) -> list[Lead]:
    """All likely moves between two periods: by default the last two, or `earlier` and the next.

    Returns
    -------
    list of Lead
        Likeliest first, without those that someone has decided on. A subreddit can have several.
    """
    tracker = RedditSource.open(store, graph).tracker(delta)
    timeline = tracker.timeline
    earlier = earlier or max(
        (each for each in timeline.periods if each < (later or timeline.periods[-1])), default=None
    )
    later = later or min((each for each in timeline.periods if earlier and each > earlier), default=None)
    if earlier is None or later is None:
        raise InputError(
            f"A sweep needs two periods, and {graph!r} has {timeline.periods[0]} to {timeline.periods[-1]}."
        )
    return tracker.sweep(earlier, later, min_probability)


@again_if_replaced
def watch(
    store: Store, graph: str, subreddits: str | Iterable[str], *, known_only: bool = False
) -> list[str]:
    """Add names to the graph's watchlist, and return it.

    A name can be one that has yet to appear, unless `known_only` is set.
    """
    names, timeline = _names(subreddits), RedditSource.open(store, graph).timeline
    for name in names:
        if known_only:
            timeline.find(name)
        elif not re.fullmatch(r"[\w.:-]{1,100}", name) and not timeline.knows(name):
            raise InputError(f"{name[:100]!r} is not a subreddit's name, nor a link to one.")
    added = {name.casefold(): name for name in names}

    def change(watched: Sequence[str]) -> list[str]:
        names = added | {name.casefold(): name for name in watched}
        if len(names) > MAX_WATCHED:
            raise LimitError(f"A watchlist can have at most {MAX_WATCHED:,} names.")
        return [names[folded] for folded in sorted(names)]

    return change_watchlist(store, find_graph(store, graph), change)


def unwatch(store: Store, graph: str, subreddits: str | Iterable[str]) -> list[str]:
    removed = {name.casefold() for name in _names(subreddits)}

    def change(watched: Sequence[str]) -> list[str]:
        for name in sorted(removed - {name.casefold() for name in watched}):
            raise NotFoundError.among("watched subreddit", name, watched)
        return [name for name in watched if name.casefold() not in removed]

    return change_watchlist(store, find_graph(store, graph), change)


@again_if_replaced
def watchlist(
    store: Store, graph: str, subreddits: Iterable[str] | None = None, *, top: int = 3
) -> list[Track]:
    """Track every watched name, or the given ones instead.

    One that the graph lacks has the status "unknown".
    """
    queries = LeadQueries(store, graph)
    names = queries.source.state.watchlist if subreddits is None else _names(subreddits)
    known = [name for name in names if queries.tracker.timeline.knows(name)]
    tracks = dict(zip(known, _tracks(queries, known, top), strict=True))
    return [
        tracks.get(name) or Track(name, "unknown", f"r/{name} is in none of the periods loaded.")
        for name in names
    ]


def watchlist_fingerprint(store: Store, graph: str) -> str:
    """Changes whenever `watchlist` could give another answer. It reads no block."""
    record = find_graph(store, graph)
    state = read_state(store, record)
    inputs = (sorted(state.indexes.items()), state.watchlist, len(read_renames(store, record.key)))
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


@again_if_replaced
def activity(store: Store, block: str | Address) -> Activity:
    """The activity and thread shapes of `GRAPH:PERIOD/SUBREDDIT`, with links to those threads."""
    address = Address.parse(block)
    source = RedditSource.open(store, address.graph)
    if len(source.row(address).path) != 2:
        raise InputError(f"{address} is not one subreddit in one period. Write GRAPH:PERIOD/SUBREDDIT.")
    ((_, records),) = source.records(source.entries(address.path))
    return block_activity(str(address), records)


def _tracks(queries: LeadQueries, names: Sequence[str], top: int) -> list[Track]:
    tracker = queries.tracker
    found = list(tracker.options([tracker.course(name) for name in names]))
    stored = queries.store([(course, options) for course, options in found if options])
    tracks = []
    for course, options in found:
        report, query = tracker.report(course, options, top), stored[course].id if options else None
        tracks.append(
            replace(report, query=query, leads=tuple(replace(lead, query=query) for lead in report.leads))
        )
    return tracks


def _names(subreddits: str | Iterable[str]) -> list[str]:
    return [subreddit_name(name) for name in ([subreddits] if isinstance(subreddits, str) else subreddits)]
