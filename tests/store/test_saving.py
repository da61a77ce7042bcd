from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.sources.stored import open_source
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.address import Address
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import ConflictError, InputError, LimitError, NotFoundError
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.limits import MAX_HIERARCHY_DEPTH, MAX_VERTEX_ID_LENGTH
from subnom_db.model.types import Types
from subnom_db.store import native


def isolated(*ids):
    return Graph.from_adjacency(np.zeros((len(ids), len(ids))), ids=ids)


def test_vertices_edges_and_properties_are_native(store, cypher, name):
    ids = ["007", "123456789012345678", "'}) DETACH DELETE n //"]
    properties = {"graph": object_array(["mine", None, "x"]), "x": np.array([1.5, np.nan, 2])}
    kinds = {"kind": object_array(["a", "b", None])}
    ends = np.array([0, 0, 1]), np.array([1, 1, 1])
    save_graph(store, name, Graph(object_array(ids), *ends, np.array([2, 3, 0.1]), True, properties, kinds))
    assert cypher("MATCH (v:SubnomVertex {graph: $g}) RETURN v.id, v.graph_, v.x ORDER BY v.id", g=name) == [
        (ids[2], "x", 2),
        ("007", "mine", 1.5),
        (ids[1], None, None),
    ]
    assert cypher(
        "MATCH (a:SubnomVertex {graph: $g})-[e:SUBNOM_EDGE]->(b) "
        "RETURN a.id, b.id, e.weight, e.kind ORDER BY e.weight",
        g=name,
    ) == [(ids[1], ids[1], 0.1, None), ("007", ids[1], 2, "a"), ("007", ids[1], 3, "b")]


def test_every_edge_is_written_once_across_batches(store, cypher, name, monkeypatch):
    monkeypatch.setattr(native, "BATCH", 50)
    graph, hierarchy = mirrored_brain(3)
    save_graph(store, name, graph, hierarchy)
    stored = cypher(
        "MATCH (a:SubnomVertex {graph: $g})-[e:SUBNOM_EDGE]->(b) RETURN a.id, b.id, e.weight", g=name
    )
    assert sorted(stored) == sorted(
        zip(graph.ids[graph.sources], graph.ids[graph.targets], graph.weights, strict=True)
    )


def test_deepest_hierarchy_with_long_awkward_names(store, name):
    label = "a/b:c@d\\" + "é" * 55
    levels = [object_array([label, None])] * MAX_HIERARCHY_DEPTH
    save_graph(store, name, isolated("in", "out"), Hierarchy.from_labels(np.arange(2), levels))
    deepest = Address(name, path=(label,) * MAX_HIERARCHY_DEPTH)
    (block,) = catalog.blocks(store, str(deepest.at(deepest.path[:-1])), members=True)
    assert (block.block, block.members) == (str(deepest), ("in",))
    longer = [object_array([label * 2, None])] * MAX_HIERARCHY_DEPTH
    with pytest.raises(LimitError, match="address"):
        save_graph(store, name + "b", isolated("in", "out"), Hierarchy.from_labels(np.arange(2), longer))


def test_vertex_id_limit(store, name):
    with pytest.raises(LimitError):
        save_graph(store, name, isolated("𝔁" * (MAX_VERTEX_ID_LENGTH + 1)))
    assert save_graph(store, name, isolated("𝔁" * MAX_VERTEX_ID_LENGTH)).vertices == 1


def test_a_taken_name_needs_replace(store, cypher, brain):
    query = nominate(store, f"{brain}:left/region_01", f"{brain}:right")
    with pytest.raises(ConflictError, match="`replace`"):
        save_graph(store, brain, isolated("a"))
    assert catalog.show(store, query.id) == query
    save_graph(store, brain, isolated("a"), replace=True)
    assert cypher("MATCH (v:SubnomVertex {graph: $g}) RETURN v.id", g=brain) == [("a",)]
    assert catalog.queries(store, brain) == []


def test_one_of_two_racing_loads_gets_the_name(store, cypher, name):
    def load(vertex):
        try:
            save_graph(store, name, isolated(vertex))
        except ConflictError:
            return None
        return vertex

    with ThreadPoolExecutor(2) as pool:
        (winner,) = filter(None, pool.map(load, "ab"))
    assert cypher("MATCH (v:SubnomVertex {graph: $g}) RETURN v.id", g=name) == [(winner,)]


def test_readers_during_a_replace_see_one_graph_or_the_other(store, name):
    versions = [mirrored_brain(regions) for regions in (3, 4)]
    wholes = [
        [tuple(block.ids) for block in hierarchy.subgraphs_under(graph, ("left",))]
        for graph, hierarchy in versions
    ]
    save_graph(store, name, *versions[0])
    seen = []
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: [save_graph(store, name, *versions[i], replace=True) for i in (1, 0, 1)])
        while not writer.done():
            blocks = catalog.blocks(store, f"{name}:left", members=True)
            seen.append(wholes.index([block.members for block in blocks]))
    assert len(writer.result()) == 3
    assert set(seen) == {0, 1}


def test_drop_leaves_nothing_and_spares_other_data(store, cypher, brain):
    cypher("CREATE (:Vertex {graph: $g, id: '1'})-[:EDGE]->(:Block {graph: $g})", g=brain)
    key = nominate(store, f"{brain}:left/region_01", f"{brain}:right").query.graph_key
    dropping.drop(store, brain)
    left = cypher(
        "MATCH (n) WHERE n.graph = $g OR n.name = $g OR $key IN [n._part, n.key, n.graph_key] "
        "RETURN labels(n)[0] AS label, COUNT { (n)--() } ORDER BY label",
        g=brain,
        key=key,
    )
    cypher("MATCH (n:Vertex|Block {graph: $g}) DETACH DELETE n", g=brain)
    assert left == [("Block", 1), ("Vertex", 1)]
    with pytest.raises(NotFoundError):
        dropping.drop(store, brain)


def test_wrong_names_get_the_nearest(store, brain):
    with pytest.raises(NotFoundError, match="Did you mean left"):
        catalog.blocks(store, f"{brain}:Left/region_01")
    with pytest.raises(NotFoundError, match=f"Did you mean {brain}"):
        catalog.blocks(store, brain + "x")


ODD = r"a`: 1}]\u0060 /*X*/ \ é"


def test_types_are_properties_that_no_label_or_constraint_of_the_users_meets(store, cypher, name):
    person, ends = name.title(), np.array([0, 1])
    cypher(f"CREATE CONSTRAINT {name} FOR (n:{person}) REQUIRE n.id IS UNIQUE")
    cypher(f"CREATE (:{person} {{id: 'a'}})")
    types = {
        "vertex_types": Types.of([[person, "Officer"], [], [person]]),
        "edge_types": Types.of([[name], []]),
    }
    own_column = {"type": object_array(["x", None]), ODD: np.array([np.nan, 2.5])}
    save_graph(
        store, name, Graph(object_array("abc"), ends, ends + 1, np.ones(2), True, {}, own_column, **types)
    )
    assert cypher(f"MATCH (n:{person}) DELETE n RETURN COUNT {{ ()-[:{name}]->() }}") == [(0,)]
    cypher(f"DROP CONSTRAINT {name}")

    def where(predicate):
        source = open_source(store, name)
        return set(source.host.ids[source.vertices_where(predicate)])

    assert where(f"'{person}' IN v.labels") == {"a", "c"} and where("v.labels = []") == {"b"}
    assert where(f"EXISTS {{ (v)<-[{{type: '{name}', type_: 'x'}}]-() }}") == {"b"}
    stored = "MATCH (:SubnomVertex {graph: $g, id: 'b'})-[e:SUBNOM_EDGE]->() RETURN properties(e)"
    assert cypher(stored, g=name) == [({"weight": 1, ODD: 2.5},)]
    with pytest.raises(InputError, match=r"'Officer' IN v\.labels"):
        where("v:Officer")
