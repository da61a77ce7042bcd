"""Follow subreddits, and keep a watchlist."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from ...engine.reddit.activity_statistics import block_activity
from ...engine.reddit.calibration import CONVINCING
from ...model.address import Address
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.lineage import Activity, Change, Lead, Track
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
    graph
        The name of a Reddit graph.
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

    Examples
    --------
    >>> found = db.track("demo-reddit", "kitefliers")
    >>> found.status, found.leads[0].successor
    ('lead', 'windriders')
    """
    if top < 1:
        raise InputError("`top` must be at least 1.")
    return LeadQueries(store, graph, delta).tracks([subreddit], top)[0]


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
    """List all likely moves between two periods.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    earlier, later
        By default the last two periods that are not thin. One alone is paired with its neighbour.
    min_probability
        Of a listed lead.
    delta
        The evidence to use: "members", "structure" or, by default, both.

    Returns
    -------
    list of Lead
        Likeliest first, without those that someone has decided on. A subreddit can have several.

    Examples
    --------
    >>> [(lead.subreddit, lead.successor) for lead in db.sweep("demo-reddit")]
    [('kitefliers', 'windriders')]
    """
    tracker = RedditSource.open(store, graph).tracker(delta)
    timeline = tracker.timeline
    periods = timeline.full_periods if len(timeline.full_periods) > 1 else timeline.periods
    earlier = earlier or max((each for each in periods if each < (later or periods[-1])), default=None)
    later = later or min(
        (
            each
            for each in timeline.periods
            if earlier and each > earlier and (each in periods or earlier >= periods[-1])
        ),
        default=None,
    )
    if earlier is None or later is None:
        raise InputError(
            f"A sweep needs two periods, and {graph!r} has {timeline.periods[0]} to {timeline.periods[-1]}."
        )
    return tracker.sweep(earlier, later, min_probability)


@again_if_replaced
def changes(store: Store, graph: str, until: str | None = None, *, moves: bool = True) -> list[Change]:
    """List the subreddits that vanished, fell or moved in the last three full periods, or since.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    until
        The last period to look at. By default the latest.
    moves
        Whether to look for where people went. That takes most of the time.

    Returns
    -------
    list of Change
        The latest period first. Within one, the moves come first, and then the largest subreddits.

    Examples
    --------
    >>> [(each.subreddit, each.change) for each in db.changes("demo-reddit")]
    [('kitefliers', 'moved'), ('stampswap', 'vanished')]
    """
    tracker = RedditSource.open(store, graph).tracker()
    if until is not None and until not in tracker.timeline.periods:
        raise NotFoundError.among("period", until, tracker.timeline.periods)
    return tracker.changes(until or tracker.timeline.periods[-1], moves=moves)


@again_if_replaced
def watch(
    store: Store, graph: str, subreddits: str | Iterable[str], *, known_only: bool = False
) -> list[str]:
    """Add subreddits to a graph's watchlist.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    subreddits
        Names, or links to them.
    known_only
        Refuse a name that is in no period yet.

    Returns
    -------
    list of str
        The whole watchlist.

    Examples
    --------
    >>> "teatalk" in db.watch("demo-reddit", "r/teatalk")
    True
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
    """Take subreddits off a graph's watchlist. Their confirmed moves stay.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    subreddits
        Names, or links to them.

    Returns
    -------
    list of str
        The rest of the watchlist.

    Examples
    --------
    >>> _ = db.watch("demo-reddit", "teatalk")
    >>> "teatalk" in db.unwatch("demo-reddit", "teatalk")
    False
    """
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
    """Track every watched subreddit, and each confirmed destination of its people.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    subreddits
        Names to track instead of the watchlist.
    top
        How many leads to give for each.

    Returns
    -------
    list of Track
        A name that the graph lacks has the status "unknown". A destination follows its `came_from`.

    Examples
    --------
    >>> [each.status for each in db.watchlist("demo-reddit", ["teatalk", "stampswap", "nosuch"])]
    ['active', 'no convincing successor', 'unknown']
    """
    queries = LeadQueries(store, graph)
    names = queries.source.state.watchlist if subreddits is None else _names(subreddits)
    known = [name for name in names if queries.tracker.timeline.knows(name)]
    by_name = dict(zip(known, queries.tracks(known, top), strict=True))
    listed, tracks = {each.subreddit for each in by_name.values()}, []
    for name in names:
        unknown = f"r/{name} is in none of the periods loaded."
        first, *onward = by_name.get(name, Track(name, "unknown", unknown, alerts=(unknown,))).with_followed()
        tracks += [first, *{each.subreddit: each for each in onward if each.subreddit not in listed}.values()]
        listed.update(each.subreddit for each in onward)
    return tracks


def watchlist_fingerprint(store: Store, graph: str) -> str:
    """Changes whenever `watchlist` could give another answer. It reads no block."""
    record = find_graph(store, graph)
    state = read_state(store, record)
    inputs = (sorted(state.indexes.items()), state.watchlist, len(read_renames(store, record.key)))
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


@again_if_replaced
def activity(store: Store, block: str | Address) -> Activity:
    """Describe one subreddit in one period, for a person to compare with another.

    Parameters
    ----------
    block
        `GRAPH:PERIOD/SUBREDDIT`.

    Returns
    -------
    Activity
        Its counts by day and hour, the sizes of its threads, and some threads' shapes and links.

    Examples
    --------
    >>> len(db.activity("demo-reddit:2024-04/windriders").by_hour)
    24
    """
    address = Address.parse(block)
    source = RedditSource.open(store, address.graph)
    if len(source.row(address).path) != 2:
        raise InputError(f"{address} is not one subreddit in one period. Write GRAPH:PERIOD/SUBREDDIT.")
    ((_, records),) = source.records(source.entries(address.path))
    return block_activity(str(address), records)


def _names(subreddits: str | Iterable[str]) -> list[str]:
    return [subreddit_name(name) for name in ([subreddits] if isinstance(subreddits, str) else subreddits)]
