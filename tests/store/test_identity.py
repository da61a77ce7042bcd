"""Which node is which vertex, as nodes are edited and deleted and their element ids pass to others."""

import numpy as np
import pytest

from subnom_db.api.own.keys import choose_keys, name_vertices, recognise
from subnom_db.model.arrays import object_array
from subnom_db.model.columns import as_column
from subnom_db.model.graph import Graph
from subnom_db.model.origin import CypherOrigin, Key
from subnom_db.model.types import Types
from subnom_db.store.snapshot import Entities


def nodes_of(**nodes):
    """By element id, each node's label and properties."""
    names = sorted({name for _, values in nodes.values() for name in values})
    columns = {name: [values.get(name) for _, values in nodes.values()] for name in names}
    return Entities([list(nodes)], Types.of([label] for label, _ in nodes.values()), columns)


def version(nodes, links=(), keys=(), old=None):
    """The graph that a load gives, or with `old` a refresh."""
    ends = [[link[side] for link in links] for side in (0, 1)]
    known, former = [None] * len(nodes), []
    if old:
        had = list(zip(old.properties["node_key"], old.ids, strict=True))
        known = [had[at] if at >= 0 else None for at in recognise(nodes, CypherOrigin(keys=keys), old, ends)]
        former = [each for each in had if each not in known]
    ids, node_keys = name_vertices(nodes, keys, False, known, former)
    columns = {**nodes.columns, "node_key": node_keys, "element_id": nodes.ends[0]}
    sources, targets = (np.array(list(map(nodes.ends[0].index, side)), int) for side in ends)
    properties = {name: as_column(values) for name, values in columns.items()}
    return Graph(
        object_array(ids), sources, targets, sources * 0.0, True, properties, vertex_types=nodes.types
    )


ANN = {"name": "ann", "age": 30, "town": "Leeds"}
OTHERS = {"b": ("Firm", {"name": "acme"}), "c": ("Firm", {"name": "zenith"}), "d": ("Person", {"name": "di"})}
LINKS = [("d", "b"), ("d", "c")]


@pytest.mark.parametrize(
    ("before", "element_id", "after", "neighbour", "same"),
    [
        (ANN, "a", ("Person", ANN | {"age": 31}), "b", True),
        (ANN, "a", ("Person", ANN | {"name": "anne", "age": 31, "job": "cook"}), "b", True),
        (ANN, "a", ("Person", ANN), "c", True),
        ({"name": "ann"}, "a", ("Person", {"name": "anne"}), "b", True),
        (ANN, "z", ("Person", ANN), "b", False),
        (ANN, "a", ("Firm", ANN), "b", False),
        (ANN, "a", ("Person", {"name": "ann", "age": 71, "town": "York"}), "c", False),
        (ANN, "a", ("Person", {"name": "bo", "age": 71, "town": "York"}), "b", False),
        ({"name": "ann"}, "a", ("Person", {"name": "ann"}), "c", False),
    ],
)
def test_an_edited_node_is_the_same_vertex_and_a_namesake_is_not(before, element_id, after, neighbour, same):
    nodes = nodes_of(a=("Person", before), **OTHERS)
    assert choose_keys(nodes, []) == []
    first = version(nodes, [("a", "b"), *LINKS])
    assert first.ids.tolist() == ["ann", "acme", "zenith", "di"]
    second = version(nodes_of(**{element_id: after}, **OTHERS), [(element_id, neighbour), *LINKS], old=first)
    assert (second.ids[0] == "ann") == same and second.ids[1:].tolist() == first.ids[1:].tolist()


def test_ids_survive_keys_that_appear_repeat_or_meet():
    keys = (Key("A", ("id",)), Key("B", ("id",)))
    first = version(
        nodes_of(e1=("A", {"id": "ann"}), e2=("A", {"id": "bo"}), e3=("C", {"id": "cy"})), keys=keys
    )
    assert first.ids.tolist() == ["ann", "bo", "e3"]
    now = {"e9": ("A", {"id": "ann"}), "e1": ("A", {"id": "ann"}), "e2": ("B", {"id": "bo"})}
    now["e3"], keys = ("C", {"id": "cy"}), (*keys, Key("C", ("id",)))
    second = version(nodes_of(**now), keys=keys, old=first)
    assert second.ids[0].startswith("A#") and second.ids[1:].tolist() == ["ann", "B.id=bo", "e3"]
    assert version(nodes_of(**now), keys=keys, old=second).ids.tolist() == second.ids.tolist()
    del now["e1"]
    assert version(nodes_of(**now), keys=keys, old=second).ids[0] == second.ids[0]
