"""`expand` and `align`."""

from pathlib import Path
from typing import Any, TextIO

import click

from ..api.query import nominate as api
from ..api.query.examples import gather_examples
from .catalog import print_results
from .completion import complete_address
from .options import address_argument, open_store, seed_option
from .output import format_option
from .query_options import (
    example_options,
    features_option,
    known_option,
    lines_of,
    outliers_option,
    top_option,
)


@click.command()
@address_argument("members", nargs=-1)
@click.option(
    "--in",
    "scope",
    metavar="SCOPE",
    shell_complete=complete_address,
    help="Where to look.  [default: the members' graph]",
)
@example_options
@top_option
@click.option("--where", metavar="PREDICATE", help="Cypher on the vertex v.")
@features_option
@outliers_option
@seed_option
@format_option
def expand(
    members: tuple[str, ...],
    scope: str | None,
    cypher: str | None,
    vertex_ids: TextIO | None,
    from_graph: str | None,
    output_format: str,
    **settings: Any,
) -> None:
    """Rank vertices by their chance of belonging with a few MEMBERS of a group.

    \b
    subnom expand --vertex-ids five.txt --in email
    """
    if not (members or cypher or vertex_ids):
        raise click.UsageError("Give the known members: an address, --vertex-ids or --cypher.")
    if vertex_ids and not (scope or from_graph):
        raise click.UsageError("--vertex-ids needs --in, to say which graph they are from.")
    store = open_store()
    given = gather_examples(store, scope, members, lines_of(vertex_ids), cypher, from_graph)
    print_results([api.expand(store, given, scope, **settings)], output_format)


@click.command()
@address_argument("first")
@address_argument("second")
@known_option
@features_option
@outliers_option
@seed_option
@format_option
def align(first: str, second: str, known: Path | None, output_format: str, **settings: Any) -> None:
    """Find each vertex of FIRST its partner in SECOND, with a confidence. The surest come first.

    \b
    subnom align worm:left worm:right --known pairs.csv
    """
    print_results([api.align(open_store(), first, second, known=known or (), **settings)], output_format)
