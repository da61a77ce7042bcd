import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import click
import neo4j
import pytest

from subnom_db.cli.main import COMMANDS, main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def paths_graph(subnom, tmp_path_factory):
    """Three paths and a clique, in regions with awkward names."""
    folder = tmp_path_factory.mktemp("tables")
    regions = {"a": "=1+1", "b": "b/c", "c": "clique\x1b[2J", "d": "short"}
    sizes = {"a": 6, "b": 6, "c": 6, "d": 2}
    edges = [(f"{r}{i}", f"{r}{i + 1}") for r in "abd" for i in range(sizes[r] - 1)]
    edges += [(f"c{i}", f"c{j}") for i in range(6) for j in range(i)]
    nodes = [(f"{r}{i}", regions[r]) for r in regions for i in range(sizes[r])] + [("007", "")]
    for file, rows in {"edges": [("source", "target"), *edges], "nodes": [("id", "region"), *nodes]}.items():
        (folder / f"{file}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    name = folder.name + "-paths"
    files = [folder / "edges.csv", "--nodes", folder / "nodes.csv"]
    subnom("load", "graph", name, *files, "--levels", "region", "--replace")
    return name


def test_nominate_show_and_the_documented_cypher_agree(subnom, store, paths_graph):
    rows = subnom.json("nominate", f"{paths_graph}:=1+1", "--in", paths_graph)
    assert list(rows[0]) == ["query", "example", "rank", "block", "delta", "probability", "size"]
    assert len(rows) == 3 and rows[0]["block"] == rf"{paths_graph}:b\/c"
    assert subnom.json("show", rows[0]["query"]) == rows

    (documented,) = re.findall(r"```cypher\n([^`]*NOMINATES[^`]*)```", (DOCS / "store.md").read_text())
    endpoint = store.endpoint
    with neo4j.GraphDatabase.driver(endpoint.uri, auth=(endpoint.username, endpoint.password)) as driver:
        records = driver.execute_query(documented, query=rows[0]["query"]).records
    assert [record.data() for record in records] == [
        {key: row[key] for key in records[0].data()} for row in rows
    ]


def test_vertex_ids_as_a_spreadsheet_saves_them(subnom, paths_graph, tmp_path):
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbf" + b"".join(b"a%d\r\n" % i for i in range(6)) + b"\r\n")
    rows = subnom.json("nominate", "--vertex-ids", tmp_path / "ids.txt", "--in", paths_graph)
    assert len(rows) == 3 and rows[0]["block"] == rf"{paths_graph}:b\/c"


def test_names_stay_text_in_every_format(subnom, paths_graph):
    assert "\x1b" not in subnom("blocks", paths_graph).stdout
    rows = list(
        csv.DictReader(io.StringIO(subnom("blocks", paths_graph, "--members", "--format", "csv").stdout))
    )
    assert rows[-1] == {
        "block": f"{paths_graph}:short",
        "size": "2",
        "children": "0",
        "members": '["d0","d1"]',
    }


def test_exit_codes(subnom, paths_graph):
    assert "--in" in subnom("nominate", paths_graph, expect=2).stderr
    failed = subnom("nominate", f"{paths_graph}:shrot", "--in", paths_graph, expect=1)
    assert failed.stdout == "" and len(failed.stderr.splitlines()) == 1 and "short" in failed.stderr


def test_completion_covers_blocks(subnom, paths_graph):
    typed = {
        "_SUBNOM_COMPLETE": "zsh_complete",
        "COMP_WORDS": f"subnom blocks {paths_graph}:sh",
        "COMP_CWORD": 2,
    }
    assert subnom(env=typed).stdout.split() == ["plain", f"{paths_graph}:short", "_"]


def test_help_imports_nothing_heavy():
    script = "import sys; from subnom_db.cli.main import main; main(['--help'], standalone_mode=False); "
    script += "assert not {'numpy', 'neo4j', 'rich'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    context = click.Context(main)
    for name in (name for section in COMMANDS.values() for name in section):
        for subcommand in getattr(main.get_command(context, name), "commands", None) or [""]:
            assert f"subnom {name} {subcommand}".strip() in manual
