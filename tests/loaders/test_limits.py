import contextlib
import gzip
import io

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from subnom_db.loaders import source
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_LINE_BYTES, MAX_VERTEX_ID_LENGTH
from subnom_db.model.packed import pack_graph, unpack_graph

FUZZ = settings(max_examples=200, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
CELLS = st.sampled_from(
    [
        *["source", "target", "weight", "id", "side", "region", "type", "Directed", "Total", "x", "y", "z"],
        *["", "", "a", "b", "0", "0", "1", "2", "3", "1.0", "1,5", "-1", "1e400", "nan", "NA", "9" * 20, "٣"],
        *['"', '""', '"a\nb"', "#", "# a", "%", " ", "'=", "\r", "é", "*", "^a$", "{}", "\ufeff", "\x0b"],
    ]
)
TABLES = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)),
    st.integers(1, 5).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n - 1, max_size=n), max_size=6)),
    st.sampled_from(",;\t "),
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "layout": st.sampled_from(["edges", "matrix", "triangle"]),
        "header": st.booleans(),
        "directed": st.booleans(),
        "missing_weight": st.sampled_from([0, 1]),
        "decimal": st.sampled_from(".,"),
    },
)


def check_sound(graph):
    assert len(set(graph.ids)) == graph.n_vertices and np.isfinite(graph.weights).all()
    assert unpack_graph(pack_graph(graph)).n_edges == graph.n_edges


@FUZZ
@given(TABLES | st.binary(max_size=30), OPTIONS)
def test_any_table_gives_a_sound_graph_or_a_message(read, table, options):
    with contextlib.suppress(InputError):
        check_sound(read(table, **options).graph)


@FUZZ
@given(
    st.sampled_from(["", "id,side,region\n", "id,x,y,z\n"]), TABLES, st.sampled_from(["a,b\nb,1\n", ",1\n1,"])
)
def test_any_node_table_gives_a_sound_graph_or_a_message(read, header, table, graph):
    with contextlib.suppress(InputError):
        check_sound(read(graph, nodes=header + table, connectome=True).graph)


@FUZZ
@given(st.sampled_from(["graphml", "gexf", "gml", "pajek"]), st.floats(0, 1), st.integers(0, 30), CELLS)
def test_a_damaged_graph_file_gives_a_sound_graph_or_a_message(read, kind, where, length, insert):
    graph = nx.DiGraph([("a", "b", {"weight": 2.5}), ("b", "c", {"kind": "x"})])
    graph.nodes["a"]["region"] = "r"
    getattr(nx, f"write_{kind}")(graph, buffer := io.BytesIO())
    data = buffer.getvalue()
    cut = int(where * len(data))
    with contextlib.suppress(InputError):
        check_sound(read(data[:cut] + insert.encode() + data[cut + length :], f"g.{kind}").graph)


def test_long_lines_and_ids(read):
    with pytest.raises(LimitError, match="line 2"):
        read("a,b\n" + "c" * (MAX_LINE_BYTES + 1))
    assert read(f"source,target\na,{'b' * MAX_VERTEX_ID_LENGTH}\n").graph.n_edges == 1
    with pytest.raises(LimitError, match="characters"):
        read(f"source,target\na,{'b' * (MAX_VERTEX_ID_LENGTH + 1)}\n")


def test_a_file_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "ANY_RATIO_BYTES", 2**20)
    assert read(gzip.compress(b"a,b\n" + b"\n" * 2**17), "g.csv.gz").graph.n_edges == 1
    with pytest.raises(LimitError, match="times the size"):
        read(gzip.compress(b"a,b\n" + b"\n" * 2**23), "g.csv.gz")
    np.savez_compressed(buffer := io.BytesIO(), a=np.zeros((1000, 1000)))
    with pytest.raises(LimitError):
        read(buffer.getvalue(), "g.npz")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.net", "*Vertices 90000000000\n"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n9000000000 9000000000 0\n"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n900000 900000\n1\n"),
        ("g.csv", "a,b\n" * 50_000 + "c," * 50_000),
        ("g.csv", "a,b\n" + "\n" * 5_000_000),
        ("g.graphml", "<graphml>" + "<a>" * 5000),
        ("g.graphml", '<!DOCTYPE g [<!ENTITY a "aaaa">]><graphml><graph><node id="&a;"/></graph></graphml>'),
    ],
    ids=lambda value: value[:12],
)
def test_a_small_file_cannot_ask_for_much_memory(read, name, content):
    with pytest.raises(InputError, match=r"limit|declar|far more|deep"):
        read(content, name)


def test_a_stray_cell_far_from_the_table_is_refused(read):
    book = openpyxl.Workbook()
    book.active.append(["source", "target"])
    book.active["XFD1048576"] = 1
    book.save(buffer := io.BytesIO())
    with pytest.raises(LimitError, match="far outside"):
        read(buffer.getvalue(), "g.xlsx")
