"""Follow subreddits, keep watchlists, and decide on leads."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...api.reddit import decisions
from ...api.reddit import track as reddit_track
from ...model.lineage import Activity, Change, Lead, MoveKind, Rename, Track
from ..context import STILL_RUNNING, Body, Database, Page, Paging, Reviewer, Start, Text
from ..limits import MAX_LEADS
from ..runs import Run
from .review import Record

router = APIRouter(tags=["tracking"])

Leads = Annotated[int, Query(ge=1, le=MAX_LEADS, description="How many leads to return.")]


class WatchlistChange(Body):
    graph: Text
    subreddits: list[Text] = Field(min_length=1, max_length=reddit_track.MAX_WATCHED)


class Watch(WatchlistChange):
    known_only: bool = Field(default=False, description="Refuse a name that is in no period yet.")


class Decision(Record):
    graph: Text
    subreddit: Text
    successor: Text
    confirmed: bool | None = Field(description="Null takes the standing decision back.")
    kind: MoveKind | None = None
    replaces: Text | None = Field(
        default=None,
        description='The id of the standing decision as you last saw it, or "" for none. Another gives 409.',
    )


@dataclass(frozen=True)
class Watched:
    subreddits: list[str]


@router.get("/track", responses=STILL_RUNNING)
async def track(store: Database, start: Start, graph: Text, subreddit: Text, top: Leads = 5) -> Run[Track]:
    """Follow a subreddit through its confirmed renames and, if it has vanished, rank its leads."""
    return await start(lambda: reddit_track.track(store, graph, subreddit, top=top))


@router.get("/changes", responses=STILL_RUNNING)
async def changes(
    store: Database, start: Start, window: Paging, graph: Text, until: Text | None = None
) -> Run[Page[Change]]:
    """The subreddits that vanished, fell or moved in the last three periods up to `until`."""
    return await start(lambda: window.of(reddit_track.changes(store, graph, until)), slow=True)


@router.get("/sweep", responses=STILL_RUNNING)
async def sweep(
    store: Database,
    start: Start,
    window: Paging,
    graph: Text,
    earlier: Text | None = None,
    later: Text | None = None,
) -> Run[Page[Lead]]:
    """All likely renames between two periods, by default the last two that are not thin."""
    return await start(lambda: window.of(reddit_track.sweep(store, graph, earlier, later)), slow=True)


@router.get("/watchlist", responses=STILL_RUNNING)
async def read_watchlist(store: Database, start: Start, window: Paging, graph: Text) -> Run[Page[Track]]:
    """Track every subreddit on a graph's watchlist."""
    return await start(lambda: window.of(reddit_track.watchlist(store, graph)))


@router.post("/watchlist/add")
def watch(store: Database, body: Watch) -> Watched:
    """Put subreddits on the watchlist."""
    return Watched(reddit_track.watch(store, body.graph, body.subreddits, known_only=body.known_only))


@router.post("/watchlist/remove")
def unwatch(store: Database, body: WatchlistChange) -> Watched:
    """Take subreddits off the watchlist. Their confirmed renames stay."""
    return Watched(reddit_track.unwatch(store, body.graph, body.subreddits))


@router.get("/lineage")
def list_lineage(store: Database, window: Paging, graph: Text, history: bool = False) -> Page[Rename]:
    """The confirmed renames or, with `history`, every decision. Oldest first."""
    return window.of(decisions.lineage(store, graph, history=history))


@router.post("/lineage")
def decide_lead(store: Database, reviewer: Reviewer, body: Decision) -> Rename:
    """Confirm a move, reject a lead, or take either back. It replaces an earlier decision on the pair."""
    return decisions.decide_lead(store, **body.model_dump(), reviewer=reviewer)


@router.get("/activity")
def read_activity(store: Database, address: Text) -> Activity:
    """The activity and thread shapes of one subreddit in one period."""
    return reddit_track.activity(store, address)
