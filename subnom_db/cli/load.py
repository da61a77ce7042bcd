"""`load graph`, `load connectome` and `load cypher`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..api.loading.files import load_connectome, load_graph
from ..model.records import GraphRecord
from .load_reddit import reddit
from .options import Command, comma_separated, open_store, replace_options
from .terminal import note

_FILE = click.Path(exists=True, path_type=Path)

_MEANING = [
    click.option(
        "--levels",
        metavar="COL,COL",
        callback=comma_separated,
        help="Vertex columns that name blocks, top first.",
    ),
    click.option(
        "--coords", metavar="COL,COL,COL", callback=comma_separated, help="Vertex columns of position."
    ),
    click.option("--directed/--undirected", default=None, help="[default: as the data shows]"),
    click.option("--id", metavar="COL", help="The column or attribute that holds vertex ids."),
    click.option("--source", "source_column", metavar="COL", help="The column where edges start."),
    click.option("--target", "target_column", metavar="COL", help="The column where edges end."),
    click.option("--weight", metavar="COL", help="The column of weights, or none."),
    click.option(
        "--vertex-type",
        metavar="COL",
        help="The column of vertex types, or file, or none.  [default: :LABEL]",
    ),
    click.option(
        "--edge-type", metavar="COL", help="The column of edge types, or file, or none.  [default: :TYPE]"
    ),
    click.option("--time", metavar="COL", help="The column of the edges' times, or none."),
    click.option("--caption", metavar="COL", help="The column by which people know a vertex, or none."),
    click.option(
        "--bipartite/--no-bipartite",
        default=None,
        help="Whether sources and targets are different things, even with the same id.",
    ),
    click.option("--missing-weight", type=float, help="For an empty or NaN weight. 0 leaves the edge out."),
    click.option(
        "--repeated-nodes",
        type=click.Choice(["first", "last"]),
        help="Which of an id's differing rows to keep.",
    ),
]
_SPELLING = [
    click.option("--file-format", metavar="SUFFIX", help="Read the file as if its name ended in this."),
    click.option(
        "--layout",
        type=click.Choice(["edges", "matrix", "triangle"]),
        help="What a table of numbers is. A triangle has no diagonal.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--separator", metavar="CHAR", help="Between fields: a character, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="Of text that is not Unicode, such as cp1252."),
    click.option("--sheet", "--variable", "sheet", metavar="NAME", help="In a workbook, .mat or .npz file."),
]


def _all(decorators: Sequence[Callable[[Any], Any]]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_file_parameters = _all(
    [
        click.argument("name"),
        click.argument("files", metavar="FILE...", type=_FILE, nargs=-1, required=True),
        click.option("--nodes", type=_FILE, multiple=True, help="A table with a row for each vertex."),
        click.option(
            "--scans/--no-scans",
            default=None,
            help="Whether each file is a graph of its own, or all share their vertices.",
        ),
        *_MEANING,
        *_SPELLING,
        replace_options,
    ]
)


@click.group()
def load() -> None:
    """Store a graph under a name."""


@load.command()
@_file_parameters
def graph(name: str, files: tuple[Path, ...], **options: Any) -> None:
    """Load a graph from files, a folder or a zip.

    FILE is an edge list or a matrix (CSV, TSV, spaces, xlsx, Parquet, Feather), GraphML, GML, GEXF, Pajek,
    Matrix Market, .npy, .npz or .mat, compressed or not.
    """
    _report(load_graph(open_store(), name, files, **options))


@load.command()
@_file_parameters
def connectome(name: str, files: tuple[Path, ...], **options: Any) -> None:
    """Load a brain graph, or a folder of scans.

    As `load graph`, with hemisphere and region columns as the blocks, and x, y, z as the coordinates.
    """
    _report(load_connectome(open_store(), name, files, **options))


@load.command()
@click.argument("name")
@click.argument("edges", metavar="[CYPHER]", required=False)
@click.option("--nodes", metavar="CYPHER", help="Returns further nodes, or a row for each vertex.")
@click.option("--label", "labels", multiple=True, help="In place of CYPHER: only nodes with this label.")
@click.option("--type", "types", multiple=True, help="In place of CYPHER: only relationships of this type.")
@_all(_MEANING)
@replace_options
def cypher(name: str, **options: Any) -> None:
    """Load your own data in Neo4j, with its labels and types. `subnom refresh` brings it up to date.

    CYPHER returns nodes, relationships or paths, or else columns such as source, target and weight.
    Without it, all your nodes and relationships are taken. They are not changed.
    """
    from ..api.loading.snapshot import load_cypher

    _report(load_cypher(open_store(), name, **options))


def _report(record: GraphRecord) -> None:
    note(f"Stored as {record.name}.")


load.add_command(reddit)
