"""The watchlist, what changed lately, and where one subreddit's people went."""

from collections.abc import Iterable, Sequence
from typing import get_args

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.reddit import track as reddit_track
from ...api.reddit.decisions import lineage
from ...api.reddit.source import RedditSource
from ...api.upkeep.visits import unseen
from ...engine.reddit.tracking import WORTH_A_LOOK
from ...model.address import Address
from ...model.lineage import Rename, Status, standing
from ...store.connection import Store
from ...store.reddit import read_journal
from ..context import AllRuns, Database, Reviewer, Text, Window
from .render import Skip, page

_TRACKS_SHOWN = 20
_CHANGES_SHOWN = _LINEAGE_SHOWN = 100

router = APIRouter()


@router.get("/watchlist")
async def watchlist(
    request: Request,
    store: Database,
    runs: AllRuns,
    reviewer: Reviewer,
    graph: Text | None = None,
    offset: Skip = 0,
) -> Response:
    def work() -> Response:
        graphs = [record.name for record in catalog.graphs(store) if record.kind == "reddit"]
        if graph is None and not graphs:
            return page(request, "watchlist.html", graph=None)
        watching = {name: len(RedditSource.open(store, name).state.watchlist) for name in graphs}
        chosen = max(watching, key=watching.__getitem__) if graph is None else graph
        tracks, window = reddit_track.watchlist(store, chosen), Window(offset, _TRACKS_SHOWN)
        findings = [alert for track in tracks for alert in track.alerts]
        subject = f"watchlist {chosen}"
        fresh = unseen(store, reviewer, {subject: findings})[subject]
        new = {track.subreddit: news for track in tracks if (news := fresh.intersection(track.alerts))}
        tracks.sort(key=lambda track: (track.subreddit not in new, get_args(Status).index(track.status)))
        return page(
            request,
            "watchlist.html",
            graph=chosen,
            watching=watching,
            periods=_periods(store, chosen),
            window=window,
            tracks=window.of(tracks),
            new=new,
            fresh=fresh,
            subject=subject,
            lineage=lineage(store, chosen)[::-1][:_LINEAGE_SHOWN],
        )

    return await runs.complete(work)


@router.get("/changes")
async def changes(
    request: Request, store: Database, runs: AllRuns, graph: Text, until: Text | None = None, offset: Skip = 0
) -> Response:
    def work() -> Response:
        found, window = reddit_track.changes(store, graph, until), Window(offset, _CHANGES_SHOWN)
        source = RedditSource.open(store, graph)
        timeline = source.timeline
        since, *shown = timeline.recent_periods(until or timeline.periods[-1])
        return page(
            request,
            "changes.html",
            graph=graph,
            unit=source.state.period,
            shown=[period for period in shown if period in timeline.full_periods],
            thin=[period for period in shown if period not in timeline.full_periods],
            earlier=since if since != timeline.periods[0] else None,
            window=window,
            changes=window.of(found),
            can_unload=read_journal(store, source.record) is not None,
        )

    return await runs.complete(work)


@router.get("/track")
async def track(request: Request, store: Database, runs: AllRuns, graph: Text, subreddit: Text) -> Response:
    def work() -> Response:
        found = reddit_track.track(store, graph, subreddit)
        watched = RedditSource.open(store, graph).state.watchlist
        names = {sighting.subreddit for sighting in found.course}
        ancestry = _ancestry(lineage(store, graph), names)
        history = lineage(store, graph, history=True)
        decisions = [each for each in history if each.subreddit in names]
        leads = [lead for lead in found.leads if lead.confirmed or lead.probability >= WORTH_A_LOOK]
        compared = {(lead.last_period, lead.subreddit) for lead in leads}
        compared |= {(lead.period, lead.successor) for lead in leads}
        return page(
            request,
            "track.html",
            graph=graph,
            periods=_periods(store, graph),
            track=found,
            leads=leads,
            watched=found.subreddit.casefold() in map(str.casefold, watched),
            ancestry=ancestry,
            threads={
                path: reddit_track.activity(store, Address(graph, path=path)).shapes for path in compared
            },
            decisions=decisions[::-1][:_LINEAGE_SHOWN],
            standing=standing(history),
        )

    return await runs.complete(work)


def _ancestry(confirmed: Sequence[Rename], names: Iterable[str]) -> list[Rename]:
    """The confirmed moves that lead to these names from other ones, earliest first."""
    known, found = set(names), []
    while moves := [each for each in confirmed if each.successor in known and each.subreddit not in known]:
        known |= {each.subreddit for each in moves}
        found += moves
    return sorted(found, key=lambda each: each.first_period)


def _periods(store: Store, graph: str) -> list[str]:
    return sorted(Address.parse(row.block).path[0] for row in catalog.blocks(store, Address(graph)))
