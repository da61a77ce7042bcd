"""`refresh`, `browse`, `write-back` and `take-back`: working on data that stays yours, and changes."""

from dataclasses import asdict
from pathlib import Path

import click

from ..model.text import counted, for_terminal, listed
from .options import address_argument, open_store, query_argument
from .output import format_option, print_json, print_rows
from .terminal import note

_FILE = click.Path(exists=True, path_type=Path)


@click.command()
@address_argument("name")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=_FILE)
@click.option("--nodes", type=_FILE, multiple=True, help="A newer table with a row for each vertex.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@format_option
def refresh(
    name: str, files: tuple[Path, ...], nodes: tuple[Path, ...], dry_run: bool, output_format: str
) -> None:
    """Bring a graph up to date from the Cypher or files that it came from.

    Its queries and verdicts stay. With FILE, that is read in the same way, and remembered for the next time.
    """
    from ..api.loading.refresh import refresh as bring_up_to_date

    changes = bring_up_to_date(open_store(), name, files or None, nodes=nodes or None, dry_run=dry_run)
    fields = asdict(changes) | {"changed": changes.changed}
    if output_format == "json":
        print_json(fields)
    elif output_format == "csv":
        print_rows([fields], list(fields), output_format)
    else:
        click.echo(for_terminal(str(changes)))
    if dry_run and changes.changed:
        note("Nothing was written.")


@click.command()
@query_argument
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="How many rows.")
@format_option
def browse(query: str, top: int, output_format: str) -> None:
    """Print, for each row of a query, Cypher that shows it in Neo4j Browser."""
    from ..api.own.nodes import browse as statements
    from ..api.query.recording import show

    result = show(store := open_store(), query, top=top)
    rows = [
        {"rank": row.rank, "cypher": text}
        for row, text in zip(result, statements(store, result), strict=True)
    ]
    print_rows(rows, ["rank", "cypher"], output_format)


@click.command("write-back")
@click.argument("source", metavar="[QUERY|RUN]", required=False)
@click.option("--name", metavar="NAME", help="Starts the names of the properties.")
@click.option(
    "--top", type=click.IntRange(1), help="Only the nodes of this many rows. [default: as the query]"
)
@click.option("--replace", is_flag=True, help="Write over another query's or run's results under this name.")
@click.option("--dry-run", is_flag=True, help="Only say how many nodes would be written.")
@format_option
def write_back(
    source: str | None, name: str | None, top: int | None, replace: bool, dry_run: bool, output_format: str
) -> None:
    """Set a query's or a cleaning's results as properties of your own nodes.

    A query gives NAME_rank, NAME_probability and NAME_verdict, and a run NAME_score, NAME_outlier,
    NAME_doubtful and NAME_community.

    No value of yours is overwritten. With no arguments, this lists what has been written.
    """
    from ..api.own import write_back as api

    if (source is None) != (name is None):
        raise click.UsageError("Give a query or run, and --name.")
    store = open_store()
    if source and name:
        rows = [api.write_back(store, source, name, top=top, replace=replace, dry_run=dry_run)]
        nodes = counted(rows[0].nodes, "node")
        note(f"That would write to {nodes}. --top writes fewer." if dry_run else f"Wrote to {nodes}.")
    else:
        rows = api.write_backs(store)
    print_rows(map(asdict, rows), ["name", "source", "properties", "nodes"], output_format)


@click.command("take-back")
@click.argument("name")
@click.option(
    "--keep", is_flag=True, help="Leave the values as your own data, and only forget the write-back."
)
def take_back(name: str, keep: bool) -> None:
    """Remove the properties that write-back set under NAME."""
    from ..api.own.write_back import take_back as remove

    removed = remove(open_store(), name, keep=keep)
    note(
        f"{listed(removed.properties)} are yours now."
        if keep
        else f"Removed {listed(removed.properties)} from {counted(removed.nodes, 'node')}."
    )
