"""The watchlist, and the leads on one subreddit."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.reddit import track as reddit_track
from ...api.reddit.source import RedditSource
from ...model.address import Address
from ...model.lineage import Track
from ..context import AllRuns, Database, Text, Window
from .render import Skip, page

_TRACKS_SHOWN = 20
_LINEAGE_SHOWN = 100
_MOST_PRESSING_FIRST = ("lead", "no convincing successor", "unknown", "active")

router = APIRouter()


@router.get("/watchlist")
async def watchlist(
    request: Request, store: Database, runs: AllRuns, graph: Text | None = None, offset: Skip = 0
) -> Response:
    def work() -> Response:
        graphs = [record.name for record in catalog.graphs(store) if record.kind == "reddit"]
        if graph is None and not graphs:
            return page(request, "watchlist.html", graph=None)
        chosen, window = graphs[0] if graph is None else graph, Window(offset, _TRACKS_SHOWN)
        tracks = sorted(reddit_track.watchlist(store, chosen), key=_urgency)
        return page(
            request,
            "watchlist.html",
            graph=chosen,
            graphs=graphs,
            periods=_periods(store, chosen),
            window=window,
            tracks=window.of(tracks),
            lineage=reddit_track.lineage(store, chosen)[::-1][:_LINEAGE_SHOWN],
        )

    return await runs.complete(work)


@router.get("/track")
async def track(request: Request, store: Database, runs: AllRuns, graph: Text, subreddit: Text) -> Response:
    def work() -> Response:
        found = reddit_track.track(store, graph, subreddit)
        watched = RedditSource.open(store, graph).state.watchlist
        names = {sighting.subreddit for sighting in found.course}
        history = reddit_track.lineage(store, graph, history=True)
        decisions = [each for each in history[::-1] if each.subreddit in names]
        return page(
            request,
            "track.html",
            graph=graph,
            periods=_periods(store, graph),
            track=found,
            watched=found.subreddit.casefold() in map(str.casefold, watched),
            decisions=decisions[:_LINEAGE_SHOWN],
            standing=list({(each.subreddit, each.successor): each for each in decisions[::-1]}.values()),
        )

    return await runs.complete(work)


def _urgency(track: Track) -> int:
    return _MOST_PRESSING_FIRST.index(track.status)


def _periods(store: Database, graph: str) -> list[str]:
    return sorted(Address.parse(row.block).path[0] for row in catalog.blocks(store, Address(graph)))
