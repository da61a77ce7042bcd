import gzip
import io
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import io as scipy_io
from scipy import sparse

from benchmarks.harness import DATA
from subnom_db.loaders.graphs import read_graph
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions
from tests.loaders.graph_checks import blocks, column, edges

LONG = 720575940621039145
MATRIX = np.array([[0, 1.5, 0, 0], [0, 0, 2, 0], [3, 0, 0, 0], [0, 0, 0, 0]])
ARCS = [("0", "1", 1.5), ("1", "2", 2), ("2", "0", 3)]


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "net"])
def test_files_written_by_networkx(read, suffix, kind):
    graph = kind([("007", "São & co", {"weight": 1.5}), ("NA", "007", {})])
    graph.add_node("alone")
    data = saved(lambda file: getattr(nx, f"write_{suffix.replace('net', 'pajek')}")(graph, file))
    for name, content in (
        (f"g.{suffix}", data),
        (f"G.{suffix.upper()}.gz", gzip.compress(data)),
        ("g.txt", data),
    ):
        result = read(content, name).graph
        assert sorted(result.ids) == sorted(graph)
        assert result.directed == graph.is_directed()
        assert edges(result) == sorted(
            [("007", "São & co", 1.5), ("NA", "007", 1) if result.directed else ("007", "NA", 1)]
        )


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_attributes_make_blocks_and_long_integers_survive(read, suffix):
    graph = nx.Graph([("a", "b"), ("b", "c")])
    nx.set_node_attributes(graph, {"a": 1, "b": 2, "c": 1}, "group")
    nx.set_node_attributes(graph, {"a": LONG, "b": 1, "c": 2}, "root")
    reading = read(
        saved(lambda file: getattr(nx, f"write_{suffix}")(graph, file)), f"g.{suffix}", levels=("group",)
    )
    assert blocks(reading) == {"1": ["a", "c"], "2": ["b"]}
    assert str(column(reading.graph, "root")["a"]) == str(LONG)


def test_long_gml_ids(read):
    text = f"graph [ node [ id {LONG} ] node [ id {LONG + 1} ] edge [ source {LONG} target {LONG + 1} ] ]"
    assert edges(read(text, "g.gml")) == [(str(LONG), str(LONG + 1), 1)]


def test_gml_vertices_go_by_label_unless_told_otherwise(read):
    text = 'graph [ node [ id 4 label "a" ] node [ id 5 label "b" ] edge [ source 4 target 5 value 2 ] ]'
    assert edges(read(text, "g.gml")) == [("a", "b", 2)]
    assert edges(read(text, "g.gml", id="id")) == [("4", "5", 2)]


def test_graphml_defaults_nested_graphs_and_mixed_direction(read):
    text = """<graphml><key id="k" for="node" attr.name="team" attr.type="string"><default>red</default></key>
      <graph edgedefault="undirected">
        <node id="a"><graph><node id="b"><data key="k">blue</data></node></graph>
          <data key="k">green</data></node>
        <node id="c"/><edge source="a" target="b"/><edge source="b" target="c" directed="true"/>
      </graph></graphml>"""
    graph = read(text, "g.graphml").graph
    assert column(graph, "team") == {"a": "green", "b": "blue", "c": "red"}
    assert edges(graph) == [("a", "b", 1), ("b", "a", 1), ("b", "c", 1)]


def test_pajek_with_arcs_and_edges(read):
    text = '*Vertices 3\n1 "a b"\n2 "c"\n3 "d"\n*Arcs\n1 2 5\n*Edges\n2 3\n'
    assert edges(read(text, "g.net")) == [("a b", "c", 5), ("c", "d", 1), ("d", "c", 1)]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.npy", lambda file: np.save(file, MATRIX)),
        ("g.npz", lambda file: np.savez(file, weights=MATRIX, xyz=np.ones((4, 3)))),
        ("g.npz", lambda file: sparse.save_npz(file, sparse.csr_array(MATRIX))),
        ("g.mat", lambda file: scipy_io.savemat(file, {"CIJ": MATRIX, "n": 4})),
        ("g.mat", lambda file: scipy_io.savemat(file, {"Problem": {"A": sparse.csc_array(MATRIX)}})),
        (
            "g.parquet",
            lambda file: pl.DataFrame(MATRIX, schema=list("0123"), orient="row").write_parquet(file),
        ),
        ("g.csv", lambda file: pd.DataFrame(MATRIX).to_csv(file)),
        ("g.xlsx", lambda file: pd.DataFrame(MATRIX).to_excel(file)),
        ("g.xlsx", lambda file: pd.DataFrame(MATRIX).to_excel(file, header=False, index=False)),
    ],
)
def test_matrix_files(read, name, write):
    graph = read(saved(write), name).graph
    assert (edges(graph), graph.n_vertices, graph.directed) == (ARCS, 4, True)


def test_matrix_market_counts_from_one_and_keeps_symmetry(read):
    data = saved(
        lambda file: scipy_io.mmwrite(file, sparse.coo_array(MATRIX + MATRIX.T), symmetry="symmetric")
    )
    graph = read(data, "g.mtx").graph
    assert (edges(graph), graph.directed) == ([("1", "2", 1.5), ("1", "3", 3), ("2", "3", 2)], False)


@pytest.mark.parametrize(("field", "weight"), [("real", "1,5"), ("integer", "1.5")])
def test_matrix_market_weights_are_read_whole(read, field, weight):
    text = f"%%MatrixMarket matrix coordinate {field} general\n2 2 1\n1 2 {weight}"
    assert edges(read(text, "g.mtx")) == [("1", "2", 1.5)]


def test_several_matrices_need_a_choice_and_labels_name_the_rows(read):
    variables = {"fa": MATRIX, "count": 2 * MATRIX, "names": np.array(["w", "x", "y", "z"], dtype=object)}
    data = saved(lambda file: scipy_io.savemat(file, variables))
    with pytest.raises(InputError, match="`sheet` from: fa, count"):
        read(data, "g.mat")
    assert edges(read(data, "g.mat", sheet="count"))[0] == ("w", "x", 3)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(read, tmp_path):
    trap = np.array([Trap(tmp_path / "sprung")])
    files = {
        "g.npy": saved(lambda file: np.save(file, trap)),
        "g.npz": saved(lambda file: np.savez(file, a=trap)),
        "h.npy": pickle.dumps(trap),
        "g.pkl": pickle.dumps(trap),
    }
    for name, data in files.items():
        with pytest.raises(InputError):
            read(data, name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("title", [[], [["My worm"], []]])
def test_workbooks_keep_small_weights_and_find_their_node_sheet(read, title):
    data = workbook(
        About=[["Some notes"]],
        Synapses=[*title, ["Pre", "Post", "Weight"], ["007", 12, 1e-12], ["NA ", 12, 1 / 3]],
        Nodes=[["id", "side"], ["007", "L"], [12, "R"], ["NA", "L"]],
    )
    reading = read(data, "g.xlsx", connectome=True)
    assert edges(reading) == [("007", "12", 1e-12), ("NA", "12", pytest.approx(1 / 3, rel=1e-15))]
    assert blocks(reading) == {"left": ["007", "NA"], "right": ["12"]}


def test_two_sheets_of_edges_need_a_choice(read):
    data = workbook(chemical=[["from", "to"], ["a", "b"]], gap=[["from", "to"], ["c", "d"]])
    with pytest.raises(InputError, match=r"chemical, gap.*`sheet`"):
        read(data, "g.xlsx")
    assert edges(read(data, "g.xlsx", sheet="gap")) == [("c", "d", 1)]


def test_parquet_keeps_long_ids_and_refuses_rounded_ones(read):
    frame = pl.DataFrame({"pre_root_id": [LONG], "post_root_id": [LONG + 1], "syn_count": [3]})
    assert edges(read(saved(frame.write_parquet), "g.parquet")) == [(str(LONG), str(LONG + 1), 3)]
    with pytest.raises(InputError, match="lost its last digits"):
        read(saved(frame.cast(pl.Float64).write_parquet), "g.parquet")


def test_a_folder_of_scans(tmp_path):
    files = {
        "s1_edges.csv": "source,target,weight\n1,2,5\n",
        "s1_nodes.csv": "id,side,region,age\n1,L,a,3\n2,R,a,3\n",
        "s2/edges.tsv": "source\ttarget\n2\t3\n",
        "s2/nodes.csv": "id,side,region\n2,lh,a\n3,lh,b\n",
        "README.txt": "Two scans",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    reading = read_graph(tmp_path, ReadOptions(connectome=True))
    assert edges(reading) == [("s1/1", "s1/2", 5), ("s2/2", "s2/3", 1)]
    assert {path: ids for path, ids in blocks(reading).items() if path.endswith("/a")} == {
        "s1/left/a": ["s1/1"],
        "s1/right/a": ["s1/2"],
        "s2/left/a": ["s2/2"],
    }
    assert column(reading.graph, "age") == {"s1/1": 3, "s1/2": 3, "s2/2": None, "s2/3": None}
    (tmp_path / "s3.csv").write_text("pre,post\n1,2\n")
    with pytest.raises(InputError, match=r"s3 reads as directed.*directed=False"):
        read_graph(tmp_path, ReadOptions())


PUBLIC = {
    "connectomes/bnu1": (3058, 57456, False),
    "connectomes/celegans": (726, 7226, True),
    "connectomes/ds01876/G1.gml": (1759, 34777, False),
    "connectomes/ds01876/G1_edges.csv": (1759, 34777, False),
    "connectomes/hcp": (1015, 3858, False),
    "connectomes/larva": (3013, 111243, True),
    "connectomes/formats/m2g_sub-0025864_ses-1_desikan_adj.csv": (70, 1550, False),
    "connectomes/formats/ndmg_sub-0025427_ses-1_desikan_adj.ssv": (69, 1668, False),
    "connectomes/formats/BNU1_0025864_1_DTI_desikan.graphml": (70, 1051, False),
    "connectomes/formats/c.elegans.herm_pharynx_1.graphml": (279, 3225, True),
    "connectomes/formats/c.elegans.herm_pharynx_1.gml": (279, 3225, True),
    "connectomes/formats/celegans.gexf": (306, 2345, False),
    "connectomes/formats/celegansneural.mtx": (297, 2345, True),
    "connectomes/formats/mrtrix_tck2connectome_out.csv": (4, 2, False),
    "connectomes/formats/dense_symmetric_connectome.csv": (85, 679, False),
    "connectomes/formats/consensusSC_125_wei.npy": (219, 2634, False),
    "connectomes/formats/larva_inprop.npz": (2952, 63545, True),
    "connectomes/formats/cook_herm_chem_adj_labelled.csv": (454, 4879, True),
    "connectomes/formats/Cat53_cortex.net": (53, 826, True),
    "connectomes/formats/witvliet_2020_8_adult.xlsx": (219, 2496, True),
    "graphs/jazz.net": (198, 2742, False),
    "graphs/polblogs.gml": (1490, 19090, True),
    "graphs/football.gml": (115, 616, False),
    "graphs/polbooks.gml": (105, 441, False),
}


@pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are absent")
@pytest.mark.parametrize("name", PUBLIC)
def test_public_files_have_their_published_counts(name):
    graph = read_graph(DATA / name, ReadOptions(connectome=True)).graph
    assert (graph.n_vertices, graph.n_edges, graph.directed) == PUBLIC[name]
