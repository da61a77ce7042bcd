"""`graphs`, `blocks`, `queries`, `show` and `drop`."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from ..api.catalog import listing as catalog
from ..model.address import GIVEN
from ..model.results import QueryResult
from ..model.text import for_terminal
from .flags import with_flags
from .options import address_argument, discard_option, members_option, open_store, query_argument
from .output import format_option, print_rows
from .terminal import note

_SENTENCES_IN_TABLE = 2
_CASE_COLUMNS = ("rank", "probability", "new", "rule", "case", "differences", "members")


@click.command()
@format_option
def graphs(output_format: str) -> None:
    """List graphs, with the hierarchies estimated for each."""
    rows = [
        vars(graph)
        | {"hierarchies": sorted(n for n, h in graph.hierarchies.items() if h.method not in (GIVEN, "grown"))}
        for graph in catalog.graphs(open_store())
    ]
    print_rows(rows, ["name", "vertices", "edges", "directed", "kind", "hierarchies"], output_format)
    if not rows:
        note("There are no graphs yet. `subnom demo` loads samples, and `subnom load` your own.")


@click.command()
@address_argument()
@members_option
@format_option
def blocks(address: str, members: bool, output_format: str) -> None:
    """List the blocks directly under ADDRESS, or that block if it has none."""
    found = catalog.blocks(open_store(), address, members=members)
    print_rows(map(vars, found), ["block", "size", "children", *["members"] * members], output_format)
    if not found:
        note(f"{address} has no blocks. `subnom partition` estimates some; `subnom nominate` needs none.")


@click.command()
@click.option("--graph", help="Only queries whose scope is in this graph.")
@format_option
def queries(graph: str | None, output_format: str) -> None:
    """List queries, newest first."""
    rows = [
        asdict(query)
        | {
            "query": query.id,
            "examples": [example.label for example in query.examples],
            "scope": " + ".join(query.scopes),
            "delta": query.settings.delta,
        }
        for query in catalog.queries(open_store(), graph)
    ]
    shown = ["query", "examples", "scope", "delta", "verdicts"]
    print_rows(
        rows,
        [*shown, "candidates", "used", "created", "settings", "kind"],
        output_format,
        table_columns=shown,
    )


@click.command()
@query_argument
@click.option("--top", type=click.IntRange(1), help="How many to print.  [default: the query's own]")
@members_option
@format_option
def show(query: str, top: int | None, members: bool, output_format: str) -> None:
    """Print the ranking of QUERY, as it stands after any verdicts."""
    print_results([catalog.show(open_store(), query, top=top)], output_format, members=members)


@click.command()
@address_argument("name")
@discard_option
@click.option(
    "--cascade", is_flag=True, help="Also remove the jobs, write-backs and other queries that need it."
)
@click.option("--dry-run", is_flag=True, help="Only say what would go with it.")
def drop(name: str, discard_verdicts: bool, cascade: bool, dry_run: bool) -> None:
    """Remove a graph, a hierarchy (GRAPH@NAME) or a query, with the queries that lie in it."""
    from ..api.catalog import dropping

    if dry_run:
        click.echo(for_terminal(f"With {name} would go {dropping.dependents(open_store(), name)}."))
    else:
        loss = dropping.drop(open_store(), name, discard_verdicts=discard_verdicts, cascade=cascade)
        note(f"Dropped {name}, and with it {loss}.")


def print_results(results: Sequence[QueryResult], output_format: str, *, members: bool = False) -> None:
    first = results[0].query
    hidden = {"mapping", "edges"}
    if len(results) == 1:
        hidden |= {"query", "example"} if len(first.examples) == 1 else {"query"}
        examples = " + ".join(example.label for example in first.examples)
        searched = " found" if first.searched else ""
        scopes = " and ".join(first.scopes)
        note(f"Query {first.id}: {examples} against {first.candidates:,}{searched} in {scopes}.")
    for used in dict.fromkeys(result.used for result in results):
        note(f"Compared by {used}.")
    for sentence in first.notes if len(results) == 1 else ():
        note(with_flags(sentence))
    columns = list(dict.fromkeys(name for result in results for name in result.columns(members=members)))
    rows = [result.row(row, columns) for result in results for row in result]
    if output_format == "table" and "differences" in columns:
        rows = [row | {"differences": _first_sentences(row["differences"] or ())} for row in rows]
    shown = [name for name in columns if name not in hidden]
    if output_format == "table" and first.rules and len(results) == 1:
        from ..model.shapes import title_of

        rows = [
            row | {"case": title_of(each.subgraph.graph)} for row, each in zip(rows, results[0], strict=True)
        ]
        shown = [name for name in _CASE_COLUMNS if name in (*shown, "case")]
        if len(first.graphs) > 1:
            shown.insert(1, "block")
    print_rows(rows, columns, output_format, table_columns=shown)


def _first_sentences(sentences: Sequence[str]) -> str:
    return " ".join(sentences[:_SENTENCES_IN_TABLE]) + " …" * (len(sentences) > _SENTENCES_IN_TABLE)
