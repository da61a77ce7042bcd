import networkx
import numpy as np
import pytest

import subnom_db
from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean
from subnom_db.api.loading.partition import partition
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.explain import explain_query
from subnom_db.api.query.nominate import nominate, nominate_each, rerun
from subnom_db.api.review import verdicts as review
from subnom_db.api.sources.cache import forget
from subnom_db.api.upkeep.check import check
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import ConflictError, InputError, NotFoundError
from subnom_db.model.reading import Reading
from subnom_db.model.records import Example


def shapes():
    """A path on the ids 0 to 11, a wheel and a clique, each as a block."""
    parts = networkx.path_graph(12), networkx.wheel_graph(12), networkx.complete_graph(12)
    graph = networkx.disjoint_union_all(parts)
    networkx.set_node_attributes(graph, {v: ("path", "wheel", "clique")[v // 12] for v in graph}, "shape")
    return subnom_db.read_graph(graph, levels=["shape"])


@pytest.fixture(params=["memory", "stored"])
def ask(request, store, name):
    reading = shapes()
    if request.param == "memory":
        return lambda example: subnom_db.nominate(reading, example)
    save_graph(store, name, reading.graph, reading.hierarchy)
    return lambda example: nominate(store, example, name)


def blocks(result):
    return [row.block.rpartition(":")[2] for row in result]


def test_a_graph_keeps_its_edges_although_its_ids_are_in_the_scope(ask):
    view = networkx.disjoint_union(networkx.wheel_graph(12), networkx.path_graph(3)).subgraph(range(12))
    for wheel in networkx.wheel_graph(12), view:
        assert blocks(ask(wheel))[0] == "wheel" and len(ask(wheel)) == 3


@pytest.mark.parametrize(
    "kind",
    [
        list,
        tuple,
        set,
        np.array,
        iter,
        lambda ids: dict.fromkeys(ids).keys(),
        lambda ids: list(map(int, ids)),
    ],
)
def test_any_collection_of_ids_is_one_example(ask, kind):
    assert sorted(blocks(ask(kind([str(vertex) for vertex in range(12)])))) == ["clique", "wheel"]


def test_a_graph_that_is_a_part_of_the_scope_does_not_nominate_itself(ask):
    assert sorted(blocks(ask(networkx.path_graph(12)))) == ["clique", "wheel"]


def test_a_graph_with_other_types_is_no_part_of_the_scope():
    host = {"source": ["a", "c"], "target": ["b", "d"], ":TYPE": ["OWNS", "STOLE"]}
    example = subnom_db.as_graph({"source": ["a"], "target": ["b"], ":TYPE": ["STOLE"]})
    assert [row.members for row in subnom_db.nominate(host, example, exact=True)] == [["c", "d"]]


def test_an_example_of_its_own_is_kept_with_the_query(store, name):
    reading = shapes()
    save_graph(store, name, reading.graph, reading.hierarchy)
    result = nominate(store, networkx.wheel_graph(12), name)
    assert blocks(rerun(store, result.id))[0] == "wheel"
    assert explain_query(store, result.id).edges.missing == 0


def test_an_example_takes_any_collection_of_ids(store, brain):
    assert Example(brain, ["2", 1]) == Example(brain, {"1", "2"})
    assert nominate(store, Example(brain, ["1", "2"]), f"{brain}:right").query.example_size == 2
    with pytest.raises(InputError, match="collection"):
        Example(brain, "12")


@pytest.mark.parametrize("settings", [{}, {"grow": True}, {"vertices": True}])
def test_several_scopes_across_graphs(store, brain, settings):
    other = save_graph(store, brain + "b", *mirrored_brain(5)).name
    result = nominate(store, f"{brain}:left/region_02", [f"{brain}:right", f"{other}:right"], **settings)
    assert {row.graph for row in result} == {brain, other}
    assert catalog.show(store, result.id) == result

    # The two graphs share their ids, so a verdict has to say which one it means.
    vertex = result[0].members[0]
    with pytest.raises(InputError, match="Several graphs"):
        review.verdict(store, result.id, vertex, "no")
    review.verdict(store, result.id, f"{other}:{vertex}", "no")
    assert {row.graph for row in catalog.show(store, result.id) if row.answer} == {other}

    with pytest.raises(ConflictError, match="verdicts"):
        dropping.drop(store, other)
    dropping.drop(store, other, discard_verdicts=True)
    with pytest.raises(NotFoundError):
        catalog.show(store, result.id)
    assert list(catalog.graphs(store)) and result.id not in [
        name for graph in catalog.graphs(store) for name in graph.hierarchies
    ]
    assert not [problem for problem in check(store) if result.id in problem]


def test_a_second_scope_on_the_command_line(subnom, brain):
    rows = subnom.json(
        "nominate", f"{brain}:left/region_02", "--in", f"{brain}:right", "--in", f"{brain}:left", "--members"
    )
    assert len(rows) == 9 and rows[0]["block"] == f"{brain}:right/region_02"
    assert all(len(row["members"]) == row["size"] for row in rows)


def test_outliers_are_out_of_sizes_members_and_questions(store, brain):
    outliers = set(clean(store, brain, outliers=0.3).outliers)
    result = nominate(store, f"{brain}:left/region_02", f"{brain}:right", without_outliers="latest")
    whole = {each.block: set(each.members) for each in catalog.blocks(store, f"{brain}:right", members=True)}
    assert any(members & outliers for members in whole.values())
    for row in catalog.show(store, result.id):
        assert set(row.members) == whole[row.block] - outliers and row.size == len(row.members)
    asked = []
    review.review_automatically(
        store, result.id, lambda question: asked.append(question.vertex), budget=60, stop_when_advised=False
    )
    assert asked and not outliers & set(asked)


def test_an_example_whose_hierarchy_was_replaced_is_not_explained(store, brain):
    partition(store, brain, "found")
    example = catalog.blocks(store, f"{brain}@found")[0].block
    result = nominate(store, example, f"{brain}:right")
    assert explain_query(store, result.id).example == example
    partition(store, brain, "found", seed=1, replace=True)
    with pytest.raises(ConflictError, match="replaced"):
        explain_query(store, result.id)


def test_each_query_says_what_it_used(store, brain):
    for result in nominate_each(store, f"{brain}:left", f"{brain}:left", use_coordinates=False):
        assert result.used == rerun(store, result.id).used


def test_a_repeated_query_does_not_pull_the_graph_again(store, brain):
    def host():
        return nominate(store, f"{brain}:left/region_02", f"{brain}:right")[0].subgraph.host

    first = host()
    assert host() is first
    catalog.graph(store, brain).weights[:] = 0
    assert first.weights.all()
    forget()
    assert host() is not first


def test_unrelated_edges_beside_a_brain_change_nothing(store, name):
    brain, hierarchy = mirrored_brain(5)
    rng, extra = np.random.default_rng(0), 3_000
    ends = brain.n_vertices + rng.integers(extra, size=(2, 10 * extra))
    graph = subnom_db.Graph(
        np.array([*brain.ids, *(f"x{n}" for n in range(extra))], dtype=object),
        np.r_[brain.sources, ends[0]],
        np.r_[brain.targets, ends[1]],
        np.r_[brain.weights, np.ones(10 * extra)],
    )
    blocks = dict(hierarchy.blocks) | {(): np.arange(graph.n_vertices)}
    save_graph(store, name, graph, subnom_db.Hierarchy(blocks))
    alone = subnom_db.nominate(
        Reading(brain, hierarchy), "left/region_02", scope="right", use_coordinates=False
    )
    assert nominate(store, f"{name}:left/region_02", f"{name}:right")[0].block == f"{name}:{alone[0].block}"
