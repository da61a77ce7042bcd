import csv
import unicodedata

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from subnom_db.loaders.graphs import read_graph
from subnom_db.loaders.writers import write_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import ConflictError, InputError
from subnom_db.model.graph import Graph
from subnom_db.model.reading import ReadOptions
from tests.loaders.graph_checks import blocks, column, edges

AWKWARD = [
    *[
        "NA",
        "007",
        "7",
        "7.0",
        "-7",
        "=1+1",
        "'=1",
        "@a",
        " a",
        "a ",
        "# a",
        "a,b",
        "a;b",
        '"',
        "a\nb",
        "a\r\n",
    ],
    *["source", "id", "Total", "n0", "n1", "<&>", "é", "e\u0301", "720575940621039145", "1.5E+17", "_x0041_"],
]
NAMES = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1, max_size=5
)


@st.composite
def graphs(draw):
    ids = draw(st.lists(NAMES, min_size=1, max_size=6, unique=True))
    end = st.integers(0, len(ids) - 1)
    rows = draw(st.lists(st.tuples(end, end, st.floats(-1e30, 1e30)), min_size=1, max_size=8))
    sources, targets, weights = map(np.array, zip(*rows, strict=True))
    # In text, names of blocks that look the same are one.
    region = NAMES.filter(lambda name: unicodedata.is_normalized("NFKC", name)) | st.none()
    regions = object_array(draw(st.lists(region, min_size=len(ids), max_size=len(ids))))
    properties = {"region": regions, "size": np.arange(len(ids))}
    kinds = {"type": object_array(["chemical"] * len(rows))}
    return Graph(object_array(ids), sources, targets, weights, draw(st.booleans()), properties, kinds)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "csv", "tsv", "xlsx", "parquet"])
@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(graph=graphs())
def test_export_then_load_gives_the_same_graph(tmp_path, suffix, graph):
    path, *nodes = write_graph(graph, tmp_path / f"g.{suffix}", replace=True)
    regions = {region for region in graph.properties["region"] if region}
    reading = read_graph(path, ReadOptions(nodes, levels=("region",) if regions else None))
    assert list(reading.graph.ids) == list(graph.ids)
    assert reading.graph.directed == graph.directed
    precision = 1e-15 if suffix == "xlsx" else 0
    assert edges(reading) == [(a, b, pytest.approx(w, rel=precision, abs=1e-320)) for a, b, w in edges(graph)]
    assert column(reading.graph, "size") == column(graph, "size")
    assert blocks(reading) == {
        name: sorted(graph.ids[graph.properties["region"] == name]) for name in regions
    }
    assert [list(values) for values in reading.graph.edge_properties.values()] == [
        ["chemical"] * graph.n_edges
    ]


def small(*ids):
    return Graph(
        object_array(ids), np.array([0]), np.array([1]), np.array([-2.5]), True, {"=k": np.array([1, 2])}
    )


def test_other_tools_read_the_exports(tmp_path):
    for suffix, read in (("graphml", nx.read_graphml), ("gexf", nx.read_gexf)):
        (path,) = write_graph(small("a&b", "é"), tmp_path / f"g.{suffix}", replace=False)
        graph = read(path)
        assert graph.is_directed() and graph["a&b"]["é"]["weight"] == -2.5 and graph.nodes["é"]["=k"] == 2
    assert igraph.read(tmp_path / "g.graphml").es["weight"] == [-2.5]


def test_text_that_starts_like_a_formula_stays_text(tmp_path):
    graph = small("=1+1", "@SUM(A1)")
    paths = write_graph(graph, tmp_path / "g_edges.csv", replace=False)
    assert [path.name for path in paths] == ["g_edges.csv", "g_nodes.csv"]
    edge_rows, node_rows = (list(csv.reader(path.read_text().splitlines())) for path in paths)
    assert edge_rows[1][:3] == ["'=1+1", "'@SUM(A1)", "-2.5"] and node_rows[0] == ["id", "'=k"]
    (path,) = write_graph(graph, tmp_path / "g.xlsx", replace=False)
    cell = openpyxl.load_workbook(path)["edges"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_or_unasked_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "g.graphml"
    path.write_text("old")
    with pytest.raises(ConflictError, match="`replace`"):
        write_graph(small("a", "b"), path, replace=False)
    with pytest.raises(InputError, match="control character"):
        write_graph(small("a\x01", "b"), path, replace=True)
    with pytest.raises(InputError, match="Cannot write"):
        write_graph(small("a", "b"), tmp_path / "absent" / "g.csv", replace=False)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("g.graphml", "old")]
