"""Follow subreddits, keep a watchlist, and record which leads were right."""

import getpass
import hashlib
from collections.abc import Iterable, Sequence

from ...engine.reddit.activity import block_activity
from ...engine.reddit.calibration import CONVINCING
from ...engine.reddit.tracking import Timeline
from ...engine.reddit.transition import REDDIT_DELTAS
from ...model.address import Address, check_name
from ...model.errors import ConflictError, InputError, LimitError, NotFoundError
from ...model.limits import MAX_NOTE_LENGTH
from ...model.lineage import Activity, Lead, Rename, Track
from ...model.reddit import subreddit_name
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.reddit import read_state
from ...store.reddit_lineage import change_watchlist, read_renames, write_rename
from ..sources.stored import again_if_replaced
from .source import RedditSource

MAX_WATCHED = 10_000


@again_if_replaced
def track(store: Store, graph: str, subreddit: str, *, top: int = 5, delta: str = "default") -> Track:
    """Follow a subreddit through its confirmed renames and, if it has vanished, rank its `top` leads."""
    if top < 1:
        raise InputError("top must be at least 1.")
    return _timeline(store, graph, delta).track(subreddit, top)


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
    """All likely renames between two periods: by default the last two, or `earlier` and the next."""
    timeline = _timeline(store, graph, delta)
    earlier = earlier or max(
        (each for each in timeline.periods if each < (later or timeline.periods[-1])), default=None
    )
    later = later or min((each for each in timeline.periods if earlier and each > earlier), default=None)
    if earlier is None or later is None:
        raise InputError(
            f"A sweep needs two periods, and {graph!r} has {timeline.periods[0]} to {timeline.periods[-1]}."
        )
    return timeline.sweep(earlier, later, min_probability)


def watch(store: Store, graph: str, subreddits: str | Iterable[str]) -> list[str]:
    """Add names to the graph's watchlist, and return it. A name can be one that has yet to appear."""
    added = {name.casefold(): check_name("subreddit", name) for name in _names(subreddits)}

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
    source = RedditSource.open(store, graph)
    timeline, tracks = source.timeline(), []
    for name in source.state.watchlist if subreddits is None else _names(subreddits):
        if timeline.knows(name):
            tracks.append(timeline.track(name, top))
        else:
            tracks.append(Track(name, "unknown", f"r/{name} is in none of the periods loaded."))
    return tracks


def watchlist_fingerprint(store: Store, graph: str) -> str:
    """Changes whenever `watchlist` could give another answer. It reads no block."""
    record = find_graph(store, graph)
    inputs = (record.fingerprint, read_state(store, record).watchlist, len(read_renames(store, record.key)))
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


@again_if_replaced
def decide_lead(
    store: Store,
    graph: str,
    subreddit: str,
    successor: str,
    *,
    confirmed: bool,
    reviewer: str | None = None,
    note: str = "",
) -> Rename:
    """Confirm a rename, which `track` then follows, or reject a lead, which it then leaves out.

    A later decision on the same pair takes the place of an earlier one.
    """
    if len(note) > MAX_NOTE_LENGTH:
        raise LimitError(f"A note can have at most {MAX_NOTE_LENGTH:,} characters.")
    source = RedditSource.open(store, graph)
    timeline = source.timeline()
    old, new = timeline.find(subreddit), timeline.find(successor)
    reviewer = check_name("reviewer", getpass.getuser() if reviewer is None else reviewer)
    rename = Rename(old, new, *timeline.handover(old, new), confirmed, reviewer, note)

    def check(earlier: Sequence[Rename]) -> None:
        for other in _standing(earlier):
            if confirmed and other.confirmed and other.subreddit == old and other.successor != new:
                raise ConflictError(
                    f"r/{old} is already confirmed to be r/{other.successor}. Reject that first."
                )

    write_rename(store, source.record, rename, check)
    return rename


def lineage(store: Store, graph: str, *, history: bool = False) -> list[Rename]:
    """The confirmed renames or, with `history`, every decision ever made. Oldest first."""
    record = find_graph(store, graph)
    read_state(store, record)
    renames = read_renames(store, record.key)
    return renames if history else [rename for rename in _standing(renames) if rename.confirmed]


@again_if_replaced
def activity(store: Store, block: str | Address) -> Activity:
    """The activity and thread shapes of `GRAPH:PERIOD/SUBREDDIT`, with links to those threads."""
    address = Address.parse(block)
    source = RedditSource.open(store, address.graph)
    if len(source.row(address).path) != 2:
        raise InputError(f"{address} is not one subreddit in one period. Write GRAPH:PERIOD/SUBREDDIT.")
    ((_, records),) = source.records(source.entries(address.path))
    return block_activity(str(address), records)


def _timeline(store: Store, graph: str, delta: str) -> Timeline:
    if delta not in REDDIT_DELTAS:
        raise NotFoundError.among("Δ for tracking called", delta, REDDIT_DELTAS)
    return RedditSource.open(store, graph).timeline(delta)


def _names(subreddits: str | Iterable[str]) -> list[str]:
    return [subreddit_name(name) for name in ([subreddits] if isinstance(subreddits, str) else subreddits)]


def _standing(renames: Sequence[Rename]) -> list[Rename]:
    return sorted(
        {(each.subreddit, each.successor): each for each in renames}.values(), key=lambda each: each.time
    )
