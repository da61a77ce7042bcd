import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subnom_db.model.arrays import object_array
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.limits import MAX_HIERARCHY_DEPTH
from subnom_db.model.packed import pack_arrays, pack_graph, unpack_arrays, unpack_graph


@st.composite
def graphs(draw):
    ids = draw(st.lists(st.text(), min_size=1, max_size=8, unique=True))
    end = st.integers(0, len(ids) - 1)
    edges = draw(st.lists(st.tuples(end, end, st.floats(-1e200, 1e200)), max_size=20))
    sources, targets, weights = (np.array([edge[i] for edge in edges], t) for i, t in enumerate("iid"))
    labels = draw(st.lists(st.none() | st.text(), min_size=len(ids), max_size=len(ids)))
    properties = {"label": object_array(labels), "x": np.arange(len(ids)) / 3}
    return Graph(object_array(ids), sources, targets, weights, draw(st.booleans()), properties, {}, ("x",))


@given(graphs())
def test_packing_loses_nothing(graph):
    back = unpack_graph(pack_graph(graph))
    for field in ("ids", "sources", "targets", "weights", "directed", "coordinates"):
        assert np.array_equal(getattr(back, field), getattr(graph, field))
    assert list(back.properties["label"]) == list(graph.properties["label"])


@settings(max_examples=500)
@given(graphs(), st.data())
def test_damaged_bytes_give_a_usable_graph_or_a_clear_error(graph, data):
    packed = bytearray(pack_graph(graph))
    for _ in range(data.draw(st.integers(1, 3))):
        packed[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    try:
        back = unpack_graph(bytes(packed))
    except InputError:
        return
    assert back.adjacency.shape == (back.n_vertices, back.n_vertices)


def test_packed_arrays_hold_no_objects():
    packed = pack_arrays({"a": np.zeros(2)})
    with pytest.raises(InputError, match="not a numeric type"):
        unpack_arrays(packed.replace(b"<f8", b"|O8"))


@given(graphs(), st.data())
def test_induced_subgraph_is_the_submatrix(graph, data):
    members = np.array(sorted(data.draw(st.sets(st.integers(0, graph.n_vertices - 1)))), dtype=int)
    bounded = Graph(graph.ids, graph.sources, graph.targets, np.sign(graph.weights), graph.directed)
    expected = bounded.adjacency.toarray()[np.ix_(members, members)]
    assert np.array_equal(bounded.induced(members).adjacency.toarray(), expected)


@given(st.lists(st.tuples(*[st.sampled_from([None, "", "a", "b"])] * 3), min_size=1))
def test_each_vertex_is_directly_in_the_block_that_its_labels_name(rows):
    levels = [object_array(column) for column in zip(*rows, strict=True)]
    hierarchy = Hierarchy.from_labels(np.arange(len(rows)), levels)
    placed = [(v, path) for path in hierarchy.blocks for v in hierarchy.direct_members(path).tolist()]
    named = [row[: [*map(bool, row), False].index(False)] for row in rows]
    assert sorted(placed) == list(enumerate(named))


def test_depth_limit():
    level = object_array(["a"])
    assert Hierarchy.from_labels(np.arange(1), [level] * MAX_HIERARCHY_DEPTH).depth == MAX_HIERARCHY_DEPTH
    with pytest.raises(LimitError):
        Hierarchy.from_labels(np.arange(1), [level] * (MAX_HIERARCHY_DEPTH + 1))
