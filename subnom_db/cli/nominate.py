"""`nominate`."""

from typing import Any

import click

from ..api.query import nominate as api
from ..api.query.examples import file_examples, gather_examples
from ..api.review.again import rerun_reviewed
from ..model.requests import NominateRequest
from .catalog import print_results
from .completion import complete_address, complete_query
from .options import address_argument, members_option, open_store, scheduler_option
from .output import format_option
from .query_options import example_options, given_options, request_options

_READ_OPTIONS = ("nodes", "vertex_type", "edge_type", "directed")


@click.command()
@address_argument("examples", nargs=-1)
@click.option(
    "--in",
    "scopes",
    metavar="SCOPE",
    multiple=True,
    shell_complete=complete_address,
    help="Where to look. Repeat it to look in several places at once.",
)
@click.option("--pattern", help="The example in Cypher's notation, such as '(:Person)-[:KNOWS]->(:Person)'.")
@example_options
@click.option(
    "--each", metavar="PARENT", shell_complete=complete_address, help="One query per block under it."
)
@click.option(
    "--again",
    metavar="QUERY",
    shell_complete=complete_query,
    help="Rerun a stored query, and mark what is new.",
)
@click.option("--keep-verdicts", is_flag=True, help="With --again: let its verdicts rank the new query too.")
@request_options(NominateRequest)
@click.option("--nodes", metavar="FILE", help="The node table of an example that is a file.")
@click.option("--vertex-type", metavar="COL", help="The column of its vertices' types.")
@click.option("--edge-type", metavar="COL", help="The column of its edges' types.")
@click.option("--directed/--undirected", default=None, help="Whether its edges have a direction.")
@members_option
@scheduler_option
@format_option
def nominate(
    examples: tuple[str, ...],
    scopes: tuple[str, ...],
    pattern: str | None,
    each: str | None,
    cypher: str | None,
    vertex_ids: list[str] | None,
    from_graph: str | None,
    again: str | None,
    keep_verdicts: bool,
    members: bool,
    output_format: str,
    **options: Any,
) -> None:
    """Rank what is under SCOPE by its Δ to the closest of the EXAMPLES.

    An example is an address, GRAPH[@HIERARCHY][:BLOCK/BLOCK], or a graph file. The candidates are the blocks
    directly under SCOPE or, if it has none, the example's exact occurrences and then its near misses.
    `subnom deltas` lists the Δs.

    \b
    subnom nominate bnu:left/precuneus_cortex --in bnu:right
    subnom nominate --pattern '(:Person)-[:KNOWS]->(:Person)' --in pole --exact
    """
    if [bool(examples or cypher or vertex_ids or pattern), bool(each), bool(again)].count(True) != 1:
        raise click.UsageError(
            "Give examples (addresses, files, --pattern, --cypher, --vertex-ids), or --each, or --again."
        )
    if bool(scopes) == bool(again):
        raise click.UsageError("--again keeps the query's scope." if again else "Missing option '--in'.")
    if keep_verdicts and not again:
        raise click.UsageError("--keep-verdicts goes with --again.")
    settings = given_options(options)
    reading = {name: settings.pop(name) for name in _READ_OPTIONS if name in settings}
    store = open_store()
    files = file_examples(store, examples, **reading)
    if reading and not files:
        raise click.UsageError(f"--{next(iter(reading)).replace('_', '-')} is for an example that is a file.")
    if again:
        results = [(rerun_reviewed if keep_verdicts else api.rerun)(store, again, **settings)]
    elif each:
        results = api.nominate_each(store, each, scopes, **settings)
    else:
        addresses = [name for name in examples if name not in files]
        given = gather_examples(store, scopes[0], addresses, vertex_ids, cypher, from_graph)
        results = [api.nominate(store, [*given, *files.values()], scopes, pattern=pattern, **settings)]
    print_results(results, output_format, members=members)
