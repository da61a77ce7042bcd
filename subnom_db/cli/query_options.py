"""Options that several kinds of query share."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import click

from ..model.records import QuerySettings
from .options import Command, comma_separated

top_option = click.option(
    "--top", type=click.IntRange(1), default=QuerySettings.top, show_default=True, help="How many."
)
features_option = click.option(
    "--features", metavar="COL,COL", default="", callback=comma_separated, help="Properties to compare."
)
outliers_option = click.option(
    "--without-outliers", metavar="RUN", help="Leave out the outliers of a cleaning run, or of the latest."
)
known_option = click.option(
    "--known",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A table of vertex ids that are known to correspond, a pair to a row.",
)


def example_options(command: Command) -> Command:
    """`--cypher`, `--vertex-ids` and `--from`."""
    cypher = click.option("--cypher", help="Read-only Cypher that returns the example's vertices, or blocks.")
    vertex_ids = click.option(
        "--vertex-ids",
        type=click.File(encoding="utf-8-sig"),
        help="A file with the example's vertex ids, one to a line; - for standard input.",
    )
    from_graph = click.option(
        "--from", "from_graph", metavar="GRAPH", help="The graph of those ids.  [default: the scope's]"
    )
    return cypher(vertex_ids(from_graph(command)))


def lines_of(file: TextIO | None) -> Iterator[str] | None:
    return file and filter(None, map(str.strip, file))
