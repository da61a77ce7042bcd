"""`db`: the database server."""

import click

from ..api.upkeep import server
from ..model.text import counted, for_terminal
from .backup import backup, restore
from .options import open_store
from .output import format_option, print_json, print_rows
from .terminal import note


@click.group(commands=[backup, restore])
def db() -> None:
    """Manage the database: the server at NEO4J_URI, or else a private one under SUBNOM_HOME."""


@db.command()
def start() -> None:
    """Start the private server, downloading it the first time. Other commands do so when they need it."""
    note(f"Neo4j is running at {open_store().endpoint.uri}.")


@db.command()
def stop() -> None:
    """Stop the private server. Its data stays."""
    note("Stopped the private Neo4j." if server.stop_server() else "The private Neo4j is not running.")


@db.command()
@format_option
def status(output_format: str) -> None:
    """Say whether the server is running, and how to reach it. Starts nothing."""
    fields = vars(server.server_status())
    if output_format == "table":
        rows = [{"field": name, "value": value} for name, value in fields.items() if value is not None]
        print_rows([row | {"value": [row["value"]]} for row in rows], ["field", "value"], output_format)
    elif output_format == "json":
        print_json(fields)
    else:
        print_rows([fields], list(fields), output_format)


@db.command()
def check() -> None:
    """Verify that everything stored is whole. Exits with 1 and lists the problems if not."""
    from ..api.upkeep.check import check as find_problems

    if problems := find_problems(open_store()):
        click.echo("\n".join(map(for_terminal, problems)))
        raise click.ClickException(f"The store has {counted(len(problems), 'problem')}.")
    note("The store is sound.")
