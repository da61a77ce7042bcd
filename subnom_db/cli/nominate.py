"""`nominate`."""

from typing import Any, TextIO

import click

from ..api.query import nominate as api
from ..api.query.examples import gather_examples
from ..model.records import QuerySettings
from .catalog import print_results
from .completion import complete_address, complete_query
from .options import (
    address_argument,
    comma_separated,
    members_option,
    open_store,
    scheduler_option,
    seed_option,
)
from .output import format_option


def _level(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise click.BadParameter("give a number from 1, or 'all'.")
    return text if text == "all" else int(text)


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
@click.option(
    "--each", metavar="PARENT", shell_complete=complete_address, help="One query per block under it."
)
@click.option("--cypher", help="Read-only Cypher that returns the example's vertices, or example blocks.")
@click.option(
    "--vertex-ids",
    type=click.File(encoding="utf-8-sig"),
    help="A file with the example's vertex ids, one to a line; - for standard input.",
)
@click.option("--from", "from_graph", metavar="GRAPH", help="The graph of those ids.  [default: the scope's]")
@click.option("--again", metavar="QUERY", shell_complete=complete_query, help="Rerun a stored query.")
@click.option("--delta", metavar="NAME", default=QuerySettings.delta, show_default=True, help="The Δ to use.")
@click.option("--top", type=click.IntRange(1), default=QuerySettings.top, show_default=True, help="How many.")
@click.option(
    "--level", metavar="N|all", default="1", callback=_level, help="Rank the blocks N levels under SCOPE."
)
@click.option("--where", metavar="PREDICATE", help="Cypher on the block b, or with --vertices the vertex v.")
@click.option("--vertices", is_flag=True, help="Rank vertices instead of blocks.")
@click.option("--grow", is_flag=True, help="Fit candidates to the example, as in a scope with no blocks.")
@click.option(
    "--features", metavar="COL,COL", default="", callback=comma_separated, help="Properties to compare."
)
@click.option("--coords/--no-coords", "use_coordinates", default=True, help="Use coordinates where present.")
@click.option("--exhaustive", is_flag=True, help="Compare every candidate in full, however many there are.")
@click.option("--without-outliers", metavar="RUN", help="Leave out the outliers of a cleaning run.")
@click.option("--key", metavar="COL", help="The property, or id, that names the same vertex in both graphs.")
@members_option
@seed_option
@scheduler_option
@format_option
@click.pass_context
def nominate(
    context: click.Context,
    /,
    examples: tuple[str, ...],
    scopes: tuple[str, ...],
    each: str | None,
    cypher: str | None,
    vertex_ids: TextIO | None,
    from_graph: str | None,
    again: str | None,
    members: bool,
    output_format: str,
    **settings: Any,
) -> None:
    """Rank the blocks directly under SCOPE by their Δ to the closest of the EXAMPLES.

    Addresses are GRAPH[@HIERARCHY][:BLOCK/BLOCK]. The Δs are default, context, spectral (the paper's
    Method 1), matching (its Method 2), blockmodel, signature, size, and any that you have learned.

    \b
    subnom nominate bnu:left/precuneus_cortex --in bnu:right
    """
    if [bool(examples or cypher or vertex_ids), bool(each), bool(again)].count(True) != 1:
        raise click.UsageError("Give examples (addresses, --cypher, --vertex-ids), or --each, or --again.")
    if bool(scopes) == bool(again):
        raise click.UsageError("--again keeps the query's scope." if again else "Missing option '--in'.")
    store = open_store()
    if again:
        default = click.core.ParameterSource.DEFAULT
        changes = {
            name: value for name, value in settings.items() if context.get_parameter_source(name) != default
        }
        results = [api.rerun(store, again, **changes)]
    elif each:
        results = api.nominate_each(store, each, scopes, **settings)
    else:
        ids = vertex_ids and filter(None, map(str.strip, vertex_ids))
        given = gather_examples(store, scopes[0], examples, ids, cypher, from_graph)
        results = [api.nominate(store, given, scopes, **settings)]
    print_results(results, output_format, members=members)
