"""Searching vertices, and the pictures of their neighbourhoods."""

import secrets

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.api.catalog import vertices
from subnom_db.api.catalog.finding import find_blocks
from subnom_db.api.catalog.picture import MAX_VERTICES, Incidence
from subnom_db.api.loading.saving import save_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.types import Types

LEAVES = 400


@pytest.fixture(scope="module")
def star(store):
    """A hub with many phones and one account, which is its last neighbour."""
    ids = object_array(["hub", *(f"t{n}" for n in range(LEAVES - 1)), "acct"])
    properties = {
        "name": object_array(["Zoë Ann", "Anna", "Ann", *[None] * (LEAVES - 2)]),
        "Age": np.r_[41, 4, np.full(LEAVES - 1, np.nan)],
    }
    types = Types.of([["Person", "Officer"], *[["Phone"]] * (LEAVES - 1), ["Account"]])
    ends = np.zeros(LEAVES, dtype=int), np.arange(1, LEAVES + 1)
    graph = Graph(ids, *ends, np.ones(LEAVES), True, properties, vertex_types=types, caption_name="name")
    return save_graph(store, f"star{secrets.token_hex(4)}", graph).name


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ANN", ["t1", "hub", "t0"]),
        ("zoË officer", ["hub"]),
        ("zoe", ["hub"]),
        ("name=ann", ["t1"]),
        ("name = Zoe Ann officer", ["hub"]),
        ("acct, anna", ["t0", "acct"]),
        ("age=4", ["t0"]),
        ("type=account", ["acct"]),
        ("41 person", ["hub"]),
        (".*", []),
        ("nan", []),
    ],
)
def test_a_vertex_is_found_by_any_name_or_property(store, star, text, found):
    assert [each.id for each in vertices.find_vertices(store, star, text)] == found


def test_pages_of_vertices_add_up_and_keep_to_their_block(service, store, star, brain):
    pages = [vertices.find_vertices(store, star, offset=offset, limit=150) for offset in (0, 150, 300)]
    assert len({each.id for page in pages for each in page}) == LEAVES + 1
    assert (pages[0][0].caption, pages[0][0].neighbours) == ("Zoë Ann", LEAVES)
    block = f"{brain}:left/region_02"
    inside = [each["id"] for each in service.get("/api/vertices", address=block)["items"]]
    assert sorted(inside) == sorted(service.get("/api/blocks/members", address=block)["items"])


def test_a_hub_is_drawn_a_few_neighbours_at_a_time_with_every_type_among_the_first(service, star):
    sizes, shown = [], []
    for _ in range(14):
        picture = service.post("/api/neighbourhood", graph=star, vertices=shown, around="hub")
        shown = [each["id"] for each in picture["vertices"]]
        assert "acct" in shown and len(picture["edges"]) == len(set(shown)) - 1
        sizes.append(len(shown))
    assert sizes[:2] == [26, 51] and sizes[-2:] == [MAX_VERTICES, MAX_VERTICES]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6))), st.booleans(), st.permutations(range(7)))
def test_a_picture_holds_what_networkx_finds_among_its_vertices(edges, directed, order):
    ends = np.array(edges, dtype=int).reshape(-1, 2).T
    graph = Graph(object_array("0123456"), *ends, np.ones(len(edges)), directed)
    whole = (networkx.MultiDiGraph if directed else networkx.MultiGraph)(edges)
    whole.add_nodes_from(range(7))
    picture = Incidence(graph).picture(np.array(order[:4]))
    assert sum(edge.count for edge in picture.edges) == whole.subgraph(order[:4]).number_of_edges()
    for each in picture.edges:
        ends = order[each.source], order[each.target]
        if each.position is None:
            assert whole.number_of_edges(*ends) == each.count > 1
        else:
            assert (edges[each.position], each.count) == (ends, 1)
    neighbours = [len(set(networkx.all_neighbors(whole, vertex)) - {vertex}) for vertex in order[:4]]
    assert [each.neighbours for each in picture.vertices] == neighbours


def test_a_block_is_found_without_its_accents(store, name):
    graph = Graph(object_array("ab"), np.array([0]), np.array([1]), np.ones(1))
    save_graph(
        store, name, graph, Hierarchy.from_labels(np.arange(2), [object_array(["Île Sør", "ile"])], ["area"])
    )
    for typed in ("ile sor", "ÎLE SØR"):
        assert [each.block for each in find_blocks(store, f"{name} {typed}")] == [f"{name}:Île Sør"]
