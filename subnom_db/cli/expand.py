"""`expand` and `align`."""

from typing import Any

import click

from ..api.query import nominate as api
from ..api.query.examples import gather_examples
from ..model.requests import AlignRequest, ExpandRequest
from .catalog import print_results
from .completion import complete_address
from .options import address_argument, open_store
from .output import format_option
from .query_options import example_options, given_options, request_options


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
@request_options(ExpandRequest)
@format_option
def expand(
    members: tuple[str, ...],
    scope: str | None,
    cypher: str | None,
    vertex_ids: list[str] | None,
    from_graph: str | None,
    output_format: str,
    **options: Any,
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
    given = gather_examples(store, scope, members, vertex_ids, cypher, from_graph)
    print_results([api.expand(store, given, scope, **given_options(options))], output_format)


@click.command()
@address_argument("first")
@address_argument("second")
@request_options(AlignRequest)
@format_option
def align(first: str, second: str, output_format: str, **options: Any) -> None:
    """Find each vertex of FIRST its partner in SECOND, with a confidence. The surest come first.

    \b
    subnom align worm:left worm:right --known pairs.csv
    """
    print_results([api.align(open_store(), first, second, **given_options(options))], output_format)
