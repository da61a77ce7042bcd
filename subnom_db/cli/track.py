"""`track`, `changes`, `sweep`, `watch`, `lineage` and `unpack`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any, get_args

import click

from ..api.reddit import decisions
from ..api.reddit import track as reddit_track
from ..engine.reddit.calibration import CONVINCING
from ..engine.reddit.transition import REDDIT_DELTAS
from ..model.lineage import Change, Lead, MoveKind, Rename, Track, standing
from ..model.text import for_terminal
from .options import address_argument, open_store, scheduler_option
from .output import format_option, print_json, print_rows
from .terminal import note

_LEAD_COLUMNS = [field.name for field in fields(Lead)]
_PERIODS_SHOWN = 12

_graph_argument = address_argument("graph")
_delta_option = click.option(
    "--delta",
    type=click.Choice(REDDIT_DELTAS),
    default="default",
    show_default=True,
    help="The evidence to use.",
)


@click.command()
@_graph_argument
@click.argument("subreddit")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="How many leads to show.")
@_delta_option
@format_option
def track(graph: str, subreddit: str, top: int, delta: str, output_format: str) -> None:
    """Follow SUBREDDIT period by period and say where its people went.

    JSON has the whole course and the leads; CSV has the leads.
    """
    found = reddit_track.track(open_store(), graph, subreddit, top=top, delta=delta)
    if output_format == "json":
        print_json(_as_json(found))
    elif output_format == "csv":
        note(found.summary)
        print_rows(map(Lead.row, found.leads), _LEAD_COLUMNS, output_format)
    else:
        _print_track(graph, found)


@click.command()
@_graph_argument
@click.option("--until", metavar="PERIOD", help="The last period to look at.  [default: the latest]")
@scheduler_option
@format_option
def changes(graph: str, until: str | None, output_format: str) -> None:
    """List the subreddits that vanished, fell or moved in the last three periods."""
    found = reddit_track.changes(open_store(), graph, until)
    shown = ["period", "subreddit", "change", "size_before", "size", "successors", "probability"]
    print_rows(
        map(asdict, found), [field.name for field in fields(Change)], output_format, table_columns=shown
    )
    note("`subnom track` gives the evidence." if found else "No subreddit vanished, fell or moved.")


@click.command()
@_graph_argument
@click.argument("earlier", required=False)
@click.argument("later", required=False)
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    default=CONVINCING,
    show_default=True,
    help="Of a listed lead.",
)
@_delta_option
@scheduler_option
@format_option
def sweep(
    graph: str, earlier: str | None, later: str | None, min_probability: float, delta: str, output_format: str
) -> None:
    """List the likely moves between two periods, by default the last two that are not thin."""
    leads = reddit_track.sweep(
        open_store(), graph, earlier, later, min_probability=min_probability, delta=delta
    )
    shown = ["subreddit", "last_period", "successor", "period", "kind", "share", "probability"]
    print_rows(map(Lead.row, leads), _LEAD_COLUMNS, output_format, table_columns=shown)
    note(
        "These are leads to check; `subnom track` gives the evidence."
        if leads
        else "There is no likely move."
    )


@click.command()
@_graph_argument
@click.argument("subreddits", nargs=-1)
@click.option("--remove", is_flag=True, help="Take SUBREDDITS off the list instead.")
@format_option
def watch(graph: str, subreddits: tuple[str, ...], remove: bool, output_format: str) -> None:
    """Add SUBREDDITS to the watchlist of GRAPH, and say where every watched one stands."""
    store = open_store()
    if subreddits:
        (reddit_track.unwatch if remove else reddit_track.watch)(store, graph, subreddits)
    elif remove:
        raise click.UsageError("Name the subreddits to remove.")
    tracks = reddit_track.watchlist(store, graph)
    columns = list(Track("", "unknown", "").row())
    print_rows(
        map(Track.row, tracks), columns, output_format, table_columns=["subreddit", "status", "summary"]
    )
    if not tracks:
        note("The watchlist is empty.")


@click.group()
def lineage() -> None:
    """Confirm or reject leads, and list the confirmed moves."""


@lineage.command("list")
@_graph_argument
@click.option("--all", "history", is_flag=True, help="Every decision, also rejections and superseded ones.")
@format_option
def list_renames(graph: str, history: bool, output_format: str) -> None:
    """List the confirmed moves of GRAPH."""
    renames = decisions.lineage(open_store(), graph, history=history)
    print_rows(map(asdict, renames), [field.name for field in fields(Rename)], output_format)


def _add_decision(name: str, confirmed: bool | None, summary: str) -> click.Command:
    @lineage.command(name, help=summary)
    @_graph_argument
    @click.argument("subreddit")
    @click.argument("successor")
    @click.option("--reviewer", help="Who decides.  [default: your login name]")
    @click.option("--note", default="", help="Why.")
    def decide(graph: str, **given: Any) -> None:
        store = open_store()
        before = standing(decisions.lineage(store, graph, history=True))
        rename = decisions.decide_lead(store, graph, confirmed=confirmed, **given)
        note(_outcome(rename))
        if (old := before.get((rename.subreddit, rename.successor))) and old.reviewer != rename.reviewer:
            note(f"This replaces the {'confirmation' if old.confirmed else 'rejection'} by {old.reviewer}.")

    return decide


_add_decision("confirm", True, "Record that the people of SUBREDDIT went to SUCCESSOR.").params.append(
    click.Option(
        ["--kind"], type=click.Choice(get_args(MoveKind)), help="Of the move.  [default: the lead's]"
    )
)
_add_decision("reject", False, "Record that they did not, and hide that lead.")
_add_decision("reopen", None, "Take back the decision on a lead.")


@click.command()
@address_argument()
def unpack(address: str) -> None:
    """Give a packed graph nodes and relationships, for Cypher and Neo4j Browser.

    A graph of over a million edges is stored packed, and so is Reddit data, of which ADDRESS can name a part.
    """
    from ..api.loading.unpack import unpack as give_nodes

    note(f"Unpacked {address}." if give_nodes(open_store(), address) else f"{address} has its nodes already.")


def _as_json(found: Track) -> dict[str, Any]:
    followed = list(map(_as_json, found.followed))
    return found.row() | {"course": found.course, "leads": found.leads, "followed": followed}


def _outcome(rename: Rename) -> str:
    old, new = f"r/{rename.subreddit}", f"r/{rename.successor}"
    if rename.followed:
        return f"{old} is followed as {new} from {rename.first_period}."
    if rename.confirmed is None:
        return f"Nothing is decided about {old} and {new} now."
    return (
        f"{new} is a confirmed destination of {old}, and is followed with it."
        if rename.confirmed
        else f"{new} is no longer a lead for {old}."
    )


def _print_track(graph: str, found: Track) -> None:
    last_seen = max(place for place, each in enumerate(found.course) if each.size)
    course = found.course[: last_seen + 2]
    if len(course) > _PERIODS_SHOWN:
        note(f"The last {_PERIODS_SHOWN} of {len(course):,} periods; --format json has them all.")
    rows = [
        vars(each)
        | {"threads and comments": f"{each.size:,}" + ("" if each.complete else " (not all loaded)")}
        for each in course[-_PERIODS_SHOWN:]
    ]
    print_rows(rows, ["period", "subreddit", "threads and comments"], "table")
    lines = ["", found.summary, *_lead_lines(found.leads)]
    lines += [line for each in found.with_followed()[1:] for line in ("", each.summary)]
    click.echo("\n".join(map(for_terminal, lines)))
    for lead in found.leads:
        if lead.convincing and not lead.confirmed:
            names = shlex.join([graph, lead.subreddit, lead.successor])
            note(f"Once you have checked it: subnom lineage confirm {names}")


def _lead_lines(leads: Sequence[Lead]) -> list[str]:
    lines = []
    for rank, lead in enumerate(leads, start=1):
        label = "confirmed" if lead.confirmed else lead.kind if lead.convincing else "not convincing"
        lines += [
            "",
            f"{rank}. r/{lead.successor} in {lead.period}, probability "
            f"{min(lead.probability, 0.99):.2f} ({label})",
        ]
        lines += [f"   {sentence}" for sentence in lead.evidence]
    return lines
