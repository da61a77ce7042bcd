import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.engine.explain.layout import by_shape, lay_out
from subnom_db.engine.explain.pairing import Pairing
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.shapes import shape_of, title_of


def graph_of(edges, directed=True):
    ids = sorted({end for edge in edges for end in edge})
    ends = np.array([[ids.index(end) for end in edge] for edge in edges]).T
    return Graph(object_array(list(map(str, ids))), *ends, np.ones(len(edges)), directed)


@pytest.mark.parametrize(
    ("edges", "directed", "title"),
    [
        ("ab bc ca ab xa", True, "Ring of 3: a, b and c"),
        ("ab bc cd da", False, "Ring of 4"),
        ("cb ba ad", True, "Chain of 4: c, b, a and d"),
        ("xa xb xc xd", True, "Fan-out of 5: x, a, b and 2 more"),
        ("ax bx", True, "Fan-in of 3"),
        ("xa xb xc", False, "Star of 4: x,"),
        ("sa sb at bt", True, "Layers of 1, 2 and 1: s, a, b and t"),
        ("ab ac ad bc bd cd", False, "Group of 4"),
        ("ab cd", True, "Group of 4"),
    ],
)
def test_a_match_is_titled_by_its_shape(edges, directed, title):
    assert title_of(graph_of(edges.split(), directed)).startswith(title)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=16), st.booleans())
def test_any_small_graph_has_a_title_and_a_place_for_each_vertex(edges, directed):
    graph = graph_of(edges, directed)
    points = by_shape(graph)
    assert title_of(graph) and np.isfinite(points).all()
    assert len(np.unique(points.round(3), axis=0)) == graph.n_vertices


@pytest.mark.parametrize("size", [4, 9])
def test_a_ring_of_another_size_is_drawn_as_a_ring_too(size):
    example, match = (
        Subgraph.whole(graph_of(list(networkx.cycle_graph(n, networkx.DiGraph).edges))) for n in (5, size)
    )
    ours, theirs = lay_out(Pairing.given(example, match, {"0": "0", "1": "1", "2": "2"}, "hand"))
    assert shape_of(match.graph).kind == "ring"
    assert np.allclose(np.hypot(*np.vstack([ours.points, theirs.points]).T), 1)
