"""`load reddit`."""

from pathlib import Path
from typing import Any

import click

from ..model.text import counted
from .options import open_store, replace_options, scheduler_option
from .terminal import note

_DAY = click.DateTime(["%Y-%m-%d"])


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
@replace_options
@scheduler_option
def reddit(name: str, files: tuple[Path, ...], subreddits: tuple[str, ...], **options: Any) -> None:
    """Add the Reddit comments and submissions in FILES, or folders of them, to the graph NAME.

    They can be dumps, JSON from an API, CSV or Parquet. Lines loaded before change nothing.
    """
    from ..api.reddit.load import load_reddit

    wanted = [each for names in subreddits for each in names.replace(",", " ").split()]
    done = load_reddit(open_store(), name, files, subreddits=wanted, **options)
    graph = done.graph
    if done.added:
        note(f"Added {done.added:,} threads and comments in {counted(done.blocks, 'block')}.")
    else:
        note("The files bring nothing new.")
    note(
        f"{name} has {graph.vertices:,} vertices and {graph.edges:,} edges. `subnom blocks {name}` lists "
        "its periods."
    )
