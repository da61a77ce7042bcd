"""`db backup` and `db restore`."""

from pathlib import Path

import click

from ..api.upkeep import backup as api
from ..model.text import counted
from .options import discard_option, open_store
from .terminal import note


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Write over FILE if it exists.")
def backup(file: Path, replace: bool) -> None:
    """Save every graph, query, verdict, model and job to FILE, while the server runs."""
    note(f"Saved {_listed(api.backup(open_store(), file, replace=replace))} to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace graphs, models and jobs that have the same names.")
@discard_option
def restore(file: Path, replace: bool, discard_verdicts: bool) -> None:
    """Bring back all of the backup in FILE, or nothing."""
    contents = api.restore(open_store(), file, replace=replace, discard_verdicts=discard_verdicts)
    note(f"Restored {_listed(contents)}.")


def _listed(contents: api.BackupContents) -> str:
    return (
        f"{counted(contents.graphs, 'graph')}, {counted(contents.queries, 'query', 'queries')}, "
        f"{counted(contents.verdicts, 'verdict')}, {counted(contents.models, 'model')} "
        f"and {counted(contents.jobs, 'job')}"
    )
