"""Results and graphs that are in memory, as files."""

import csv
import json
import os
import pty
from dataclasses import replace

import networkx as nx
import pytest

from subnom_db import nominate, read_graph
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
    ranking, _, mappings = map(rows, export(result, tmp_path / "q.csv"))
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
    with os.fdopen(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stream)
        print_rows([{"id": name}], ["id"], "csv")
        stream.flush()
        assert os.read(screen, 100).decode().split() == ["id", r"a\x1b[2J\x9b\u202e"]
    os.close(screen)
    print_json(name)
    assert (printed := capsys.readouterr().out.strip()).isprintable() and json.loads(printed) == name
