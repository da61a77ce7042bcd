"""Results and graphs that are in memory, as files."""

import csv
import json
import os
import pty
from dataclasses import replace

import networkx as nx
import pytest

from subnom_db import align, expand, nominate, read_graph
from subnom_db.api.catalog.writing import export
from subnom_db.cli.output import print_json, print_rows


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def cliques():
    graph = nx.disjoint_union_all([nx.complete_graph(size) for size in (5, 5, 3)])
    nx.set_node_attributes(graph, {n: "abc"[n // 5] for n in graph}, "team")
    nx.set_node_attributes(graph, "mine", "rank")
    return read_graph(graph, levels=["team"], vertex_type="team")


def test_a_result_in_memory_exports_like_a_stored_one(cliques, tmp_path):
    result = nominate(cliques, "a")
    assert [row["block"] for row in rows(export(result, tmp_path / "q.csv")[0])] == ["b", "c"]
    graph = nx.read_graphml(*export(result[:1], tmp_path / "q.graphml"))
    assert (len(graph), graph.nodes["0"]["role"]) == (10, "example")
    assert [graph.nodes["5"][name] for name in ("rank", "block", ":LABEL", "rank_2")] == [1, "b", "b", "mine"]


def test_mappings_are_a_table_and_an_attribute(cliques, tmp_path):
    result = nominate(cliques, "a")[:1]
    found = replace(result[0], mapping={"0": "6", "1": "5"}, exact=False, differences=("one", "two"))
    result = replace(result, nominations=(found,))
    ranking, _, mappings, *_ = map(rows, export(result, tmp_path / "q.csv"))
    assert (json.loads(ranking[0]["mapping"]), ranking[0]["differences"]) == (found.mapping, "one; two")
    assert {row["example_vertex"]: row["vertex"] for row in mappings} == found.mapping
    graph = nx.read_gexf(*export(result, tmp_path / "q.gexf"))
    assert nx.get_node_attributes(graph, "example_vertex") == {"6": "0", "5": "1"}


def test_a_graph_is_written_without_some_vertices(cliques, tmp_path):
    again = read_graph(export(cliques, tmp_path / "g.parquet", without=range(5)), levels=["team"])
    assert (again.graph.n_edges, again.hierarchy.children()) == (13, [("b",), ("c",)])


def test_control_codes_reach_a_pipe_but_not_a_terminal(monkeypatch, capsys):
    name = "a\x1b[2J\x9b\u202e"
    print_rows([{"id": name}], ["id"], "csv")
    assert capsys.readouterr().out == f"id\n{name}\n"
    screen, terminal = pty.openpty()
    with os.fdopen(screen) as shown, os.fdopen(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stream)
        print_rows([{"id": name}], ["id"], "csv")
        stream.flush()
        assert [shown.readline().strip() for _ in range(2)] == ["id", r"a\x1b[2J\x9b\u202e"]
    print_json(name)
    assert (printed := capsys.readouterr().out.strip()).isprintable() and json.loads(printed) == name


def test_groups_and_alignments_export(cliques, tmp_path):
    found = nx.read_graphml(*export(expand(cliques, ["0", "1"])[:3], tmp_path / "e.graphml"))
    roles = nx.get_node_attributes(found, "role")
    assert roles == dict.fromkeys("01", "example") | dict.fromkeys("234", "nominated")
    tree = nx.Graph(["ab", "bc", "cd", "de", "ef", "cg"])
    pairs = align(tree, nx.relabel_nodes(tree, str.upper))
    table = rows(export(pairs, tmp_path / "a.csv")[0])
    graph = nx.read_graphml(*export(pairs, tmp_path / "a.graphml"))
    assert {row["vertex"]: row["partner"] for row in table} == nx.get_node_attributes(graph, "partner")
    assert graph.nodes["c"]["partner"] == "C" and 0 < graph.nodes["c"]["confidence"] <= 1
