"""`export`."""

from pathlib import Path
from typing import Any

import click

from ..api.catalog import export as api
from ..model.text import listed
from .options import address_argument, open_store
from .terminal import note


@click.command()
@address_argument()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--top", type=click.IntRange(1), help="How many of a query's nominations.  [default: its own]")
@click.option(
    "--without-outliers", metavar="RUN", help="Leave out the outliers of a cleaning run, or latest."
)
@click.option("--replace", is_flag=True, help="Write over files that exist.")
def export(address: str, file: Path, **options: Any) -> None:
    """Write a graph, a block or a query with its verdicts to FILE.

    ADDRESS is a graph, a block or a query's id. FILE ends in .graphml or .gexf for Gephi and Cytoscape,
    or in .xlsx, .csv, .tsv or .parquet.
    """
    written = api.export(open_store(), address, file, **options)
    note(f"Wrote {listed(list(map(str, written)))}.")
