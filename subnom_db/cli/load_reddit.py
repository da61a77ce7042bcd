"""`load reddit` and `unload`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..model.text import counted
from ..store.connection import Store
from .options import address_argument, open_store, replace_options, scheduler_option
from .terminal import note

_DAY = click.DateTime(["%Y-%m-%d"])
_CHANGES_SHOWN = 10
_FOLLOWED_AT_ONCE = 300
"""Among more subreddits, looking for moves would hold a load up, and is left to `subnom changes`."""


@click.command()
@click.argument("name")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--period", type=click.Choice(["week", "month"]), help="In UTC.  [default: the graph's own, or week]"
)
@click.option(
    "--subreddit", "--subreddits", "subreddits", multiple=True, metavar="NAME,...", help="Keep only these."
)
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="The first day to keep.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="The last day to keep.")
@click.option("--min-size", type=click.IntRange(0), default=0, help="Leave out blocks with fewer vertices.")
@click.option("--max-size", type=click.IntRange(1), help="Leave out blocks with more vertices.")
@click.option(
    "--native/--packed",
    default=None,
    help="Whether to store each thread and comment as a node too.  [default: up to 100,000 of them]",
)
@click.option("--profile-posts", is_flag=True, help="Keep accounts' own pages (u_NAME), and so their names.")
@click.option("--dry-run", is_flag=True, help="Say what the files hold, and store nothing.")
@replace_options
@scheduler_option
def reddit(
    name: str, files: tuple[Path, ...], subreddits: tuple[str, ...], dry_run: bool, **options: Any
) -> None:
    """Add the Reddit comments and submissions in FILES, or folders of them, to the graph NAME.

    They can be dumps, JSON from an API, CSV or Parquet. Lines loaded before change nothing.
    """
    from ..api.reddit.load import load_reddit, preview_reddit

    wanted = [each for names in subreddits for each in names.replace(",", " ").split()]
    store = open_store()
    if dry_run:
        reading = {each: options[each] for each in ("period", "since", "until", "profile_posts", "replace")}
        note(preview_reddit(store, name, files, subreddits=wanted, **reading).summary)
        return
    done = load_reddit(store, name, files, subreddits=wanted, **options)
    graph = done.graph
    if done.added:
        note(f"Added {done.added:,} threads and comments in {counted(done.blocks, 'block')}.")
    else:
        note("The files bring nothing new.")
    note(
        f"{name} has {graph.vertices:,} vertices and {graph.edges:,} edges. `subnom blocks {name}` lists "
        "its periods."
    )
    if done.periods:
        _note_changes(store, name, done.periods)


@click.command()
@address_argument("graph")
def unload(graph: str) -> None:
    """Take back the last load that added to the Reddit graph GRAPH, and the queries asked since."""
    from ..api.reddit.unload import unload

    note(f"The last load was taken back. {graph} has {unload(open_store(), graph).vertices:,} vertices.")


def _note_changes(store: Store, graph: str, periods: Sequence[str]) -> None:
    from ..api.reddit.source import RedditSource

    tracker = RedditSource.open(store, graph).tracker()
    few = all(len(tracker.timeline.listing(period).sizes) <= _FOLLOWED_AT_ONCE for period in periods)
    changes = [each for each in tracker.changes(periods[-1], moves=few) if each.period in periods]
    for each in changes[:_CHANGES_SHOWN]:
        note(f"{each.period}: {each}.")
    if changes or not few:
        note(f"`subnom changes {graph}` lists all that vanished, fell and moved.")
