"""`load graph`, `load connectome` and `load cypher`."""

from pathlib import Path
from typing import Any

import click

from ..api.loading.files import load_connectome, load_graph
from ..model.reading import ColumnsRequest, FilesRequest
from ..model.records import GraphRecord
from .load_reddit import reddit
from .options import Command, open_store, replace_options
from .query_options import request_options
from .terminal import note

_FILE = click.Path(exists=True, path_type=Path)


def _file_parameters(command: Command) -> Command:
    name = click.argument("name")
    files = click.argument("files", metavar="FILE...", type=_FILE, nargs=-1, required=True)
    nodes = click.option("--nodes", type=_FILE, multiple=True, help="A table with a row for each vertex.")
    return name(files(nodes(request_options(FilesRequest)(replace_options(command)))))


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
@request_options(ColumnsRequest)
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
