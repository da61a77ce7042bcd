import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from subnom_db.interop import outgoing
from subnom_db.interop.convert import as_graph, as_reading
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions
from tests.loaders.graph_checks import blocks, column, edges


@pytest.fixture(params=[nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def network(request):
    rng = np.random.default_rng(0)
    graph = request.param()
    graph.add_nodes_from((f"0{n}", {"team": "ab"[n % 2], **({"age": n} if n else {})}) for n in range(9))
    graph.add_weighted_edges_from((f"0{a}", f"0{b}", float(w)) for a, b, w in rng.integers(1, 8, (40, 3)))
    return graph


def test_networkx_gives_the_same_matrix(network):
    graph = as_graph(network)
    assert list(graph.ids) == list(network) and graph.directed == network.is_directed()
    assert (outgoing.to_scipy(graph) != nx.to_scipy_sparse_array(network)).nnz == 0
    assert nx.utils.graphs_equal(outgoing.to_networkx(graph), network)


@pytest.mark.parametrize("library", ["igraph", "pandas", "polars"])
def test_out_and_in_again(network, library):
    graph = as_graph(network)
    converted = getattr(outgoing, f"to_{library}")(graph)
    arguments = converted if isinstance(converted, tuple) else (converted,)
    again = as_reading(*arguments, options=ReadOptions(directed=graph.directed, levels=("team",)))
    assert list(again.graph.ids) == list(graph.ids)
    assert edges(again) == edges(graph)
    assert column(again.graph, "age") == column(graph, "age")
    assert blocks(again)["b"] == ["01", "03", "05", "07"]


@pytest.mark.parametrize(
    "thing",
    [
        np.array([[0, 2], [2, 0]]),
        sparse.coo_matrix([[0, 2], [0, 0]]),
        pd.DataFrame([[0, 2], [2, 0]], index=["0", "1"], columns=["0", "1"]),
        pd.DataFrame({"From": [0], "To": [1], "Weight": [2]}),
        {"source": ["0"], "target": ["1"], "weight": [2]},
        [(0, 1, 2)],
        np.array([[0.0, 1.0, 2.0]]),
    ],
)
def test_matrices_frames_and_lists(thing):
    assert edges(as_graph(thing)) == [("0", "1", 2)]


def test_a_pandas_index_gives_the_ids():
    nodes = pd.DataFrame({"team": ["x", None]}, index=["a", "b"])
    assert blocks(as_reading([("a", "b")], nodes, ReadOptions(levels=("team",)))) == {"x": ["a"]}


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (nx.Graph([(1, "1")]), "both written '1'"),
        (nx.Graph([(1, 2, {"weight": float("nan")})]), "NaN"),
        (np.ones((4, 5)), "must be square"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "row 2"),
        (42, "not a graph"),
    ],
)
def test_what_is_no_graph_is_refused(thing, message):
    with pytest.raises(InputError, match=message):
        as_graph(thing)
