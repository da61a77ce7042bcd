"""`nominate`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..api.query import nominate as api
from ..api.query.examples import file_examples, gather_examples
from ..api.query.occurrences import OccurrenceStream, stored_occurrences
from ..api.review.again import rerun_reviewed
from ..engine.limits import EXACT_STEPS
from ..model.requests import NominateRequest, OccurrencesRequest
from ..model.text import for_terminal
from .catalog import print_results
from .completion import complete_address, complete_query
from .flags import with_flags
from .options import address_argument, members_option, open_store, scheduler_option
from .output import format_option, print_json, print_rows
from .query_options import example_options, given_options, request_options
from .terminal import note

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
@click.option("--pattern", help="The example as what follows MATCH in Cypher, with any WHERE.")
@click.option("--count", is_flag=True, help="Only count the exact occurrences.")
@click.option("--all", "list_all", is_flag=True, help="Print every exact occurrence, unranked and unstored.")
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Like --all, to a .csv, .json or .jsonl.",
)
@click.option("--replace", is_flag=True, help="With --output: write over a file that is there.")
@click.option(
    "--max-steps",
    type=click.IntRange(1),
    metavar="N",
    help=f"The limit of work of --count, --all and --output.  [default: {EXACT_STEPS}]",
)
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
    count: bool,
    list_all: bool,
    output: Path | None,
    replace: bool,
    max_steps: int | None,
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
    subnom nominate --pattern '(a)-[r*3..5]->(a) WHERE all(x IN r WHERE x.amount > 9000)' --in bank --count
    """
    if [bool(examples or cypher or vertex_ids or pattern), bool(each), bool(again)].count(True) != 1:
        raise click.UsageError(
            "Give examples (addresses, files, --pattern, --cypher, --vertex-ids), or --each, or --again."
        )
    if bool(scopes) == bool(again):
        raise click.UsageError("--again keeps the query's scope." if again else "Missing option '--in'.")
    if keep_verdicts and not again:
        raise click.UsageError("--keep-verdicts goes with --again.")
    settings, is_unranked = given_options(options), count or list_all or output is not None
    if is_unranked:
        settings.pop("exact", None)
        ranking = sorted(settings.keys() - {*OccurrencesRequest.__annotations__, *_READ_OPTIONS})
        if ranking or each or again or (count and (list_all or output)):
            other = with_flags(f"`{ranking[0]}`") if ranking else "--each, --again or each other"
            raise click.UsageError(f"--count, --all and --output do not go with {other}.")
    elif max_steps:
        raise click.UsageError("--max-steps goes with --count, --all or --output.")
    if replace and not output:
        raise click.UsageError("--replace goes with --output.")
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
        given += files.values()
        if is_unranked:
            steps = max_steps or EXACT_STEPS
            found = stored_occurrences(store, given, scopes, pattern=pattern, max_steps=steps, **settings)
            _print_occurrences(found, output_format, count=count, output=output, replace=replace)
            return
        results = [api.nominate(store, given, scopes, pattern=pattern, **settings)]
    print_results(results, output_format, members=members)


def _print_occurrences(
    found: OccurrenceStream, output_format: str, *, count: bool, output: Path | None, replace: bool
) -> None:
    if count and output_format == "json":
        print_json(found.count())
    elif count:
        print_rows([asdict(found.count())], ["occurrences", "complete"], output_format)
    elif output:
        found.write(output, replace=replace)
    elif output_format == "table":
        # Columns cannot be aligned before the last row is known.
        sys.stdout.writelines(for_terminal(", ".join(each.members)) + "\n" for each in found)
    else:
        for piece in found.encoded("json" if output_format == "json" else "csv"):
            if sys.stdout.isatty():
                piece = "\n".join(map(for_terminal, piece.decode().split("\n"))).encode()
            click.echo(piece, nl=False)
    for sentence in *found.notes, found.note:
        note(sentence)
    if found.gave_up:
        note("Raise --max-steps to search for longer.")
