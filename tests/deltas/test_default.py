from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from benchmarks.scoreboard import connectomes, fit, records, scoring, simulations
from benchmarks.scoreboard.tasks import Task
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank, rank_each
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types


def random_graph(seed, size=30, density=0.25):
    upper = np.triu(np.random.default_rng(seed).random((size, size)) < density, 1)
    return Graph.from_adjacency(upper | upper.T)


def ranked(example, candidates, delta="default", **settings):
    blocks = list(map(Subgraph.whole, [example, *candidates]))
    return rank(blocks[:1], blocks[1:], make_delta(delta, DeltaSettings(**settings)))


def test_a_copy_with_half_its_vertices_anticorrelated_is_no_match():
    graph, flip = random_graph(0), np.tile([1, -1], 15)
    flipped = replace(graph, weights=graph.weights * flip[graph.sources] * flip[graph.targets])
    others = list(map(random_graph, range(1, 6)))
    assert ranked(graph, [flipped, *others]).probability.max() < 0.5
    both = ranked(graph, [flipped, replace(graph), *others])
    assert both.order[0] == 1 and both.probability[0] > 0.9 > 0.2 > both.probability[1]


@pytest.mark.parametrize("field", ["vertex_types", "edge_types"])
def test_every_kind_of_evidence_sees_other_types(field):
    graph = random_graph(0)
    count = graph.n_vertices if field == "vertex_types" else graph.n_edges
    ours, theirs = (replace(graph, **{field: Types.of([[name]] * count)}) for name in ("A", "B"))
    ranking = ranked(ours, [theirs, replace(ours)])
    assert ranking.order.tolist() == [1, 0] and ranking.probability[1] < 0.05
    assert all(values.tolist() == [0, 1] for values in ranking.evidence.values())


def test_the_same_types_in_other_places_are_told_apart():
    graph, kinds = random_graph(0), Types.of([["A"], ["B"]] * 15)
    typed, shuffled = (replace(graph, vertex_types=kinds.take(np.roll(np.arange(30), n))) for n in (0, 1))
    ranking = ranked(typed, [shuffled, replace(typed)])
    assert ranking.order.tolist() == [1, 0] and ranking.delta[0] == 0 < ranking.delta[1]


def test_a_property_of_edges_can_be_a_feature():
    graph = random_graph(0)
    example, *candidates = (
        replace(graph, edge_properties={"channel": object_array([name] * graph.n_edges)})
        for name in ("cash", "card", "cash", "wire")
    )
    ranking = ranked(example, candidates, features=("channel",))
    assert ranking.order[0] == 1 and ranking.evidence["features"].tolist() == [0, 1, 1]


def test_a_declared_key_finds_the_scan_whose_edges_join_the_same_vertices():
    graph, rng = random_graph(0), np.random.default_rng(0)
    rescan = replace(graph, weights=graph.weights * rng.lognormal(0, 0.3, graph.n_edges))
    scrambled = replace(graph, ids=rng.permutation(graph.ids))
    assert ranked(graph, [scrambled, rescan]).order[0] == 0
    keyed = ranked(graph, [scrambled, rescan], key="id")
    assert keyed.order[0] == 1 and "the same vertices by id" in keyed.used
    with pytest.raises(NotFoundError, match="atlas"):
        ranked(graph, [rescan], key="atlas")


def test_each_example_has_its_own_note_and_evidence():
    brain = simulations.brains(0)
    alone = Subgraph.whole(brain.examples[1].graph)
    placed, bare = rank_each([brain.examples[0], alone], brain.candidates, make_delta("default"))
    assert "coordinates" in placed.used and "positions" in placed.evidence
    assert "coordinates" not in bare.used and "positions" not in bare.evidence


@pytest.mark.parametrize("delta", ["default", "matching"])
def test_a_lone_candidate_is_judged_on_its_merits(delta):
    graph = random_graph(0)
    path, complete = (Graph.from_adjacency(m) for m in (np.eye(30, k=1) + np.eye(30, k=-1), 1 - np.eye(30)))
    copy, *others = (ranked(graph, [each], delta).probability[0] for each in (replace(graph), path, complete))
    assert copy > 0.8 and max(others) < 0.2


def test_copies_are_likely_however_many_there_are_and_alike_graphs_are_not():
    graph, others = random_graph(0), list(map(random_graph, range(1, 21)))
    ranking = ranked(graph, [*others[:2], *(replace(graph) for _ in range(25))])
    assert ranking.probability[:25].min() > 0.9 and ranking.probability[25:].max() < 0.1
    alone = ranked(graph, others)
    assert alone.probability[0] < 0.5 and "graph matching" not in alone.evidence


def test_regions_of_another_brain_are_unlikely():
    ours, theirs = simulations.brains(1), simulations.brains(3)
    rankings = rank_each(ours.examples, theirs.candidates, make_delta("default", ours.settings))
    assert np.mean([ranking.probability[0] > 0.5 for ranking in rankings]) <= 0.1


def test_refitting_learns_which_evidence_to_believe():
    def copies(seeds):
        task = Task("copies", lambda: (simulations.marked_copy(n, "types") for n in seeds), also_without=True)
        return records.records_of("simulations", task)

    numbers = fit.fit(copies(range(15)))
    found = [outcome for record in copies(range(15, 25)) for outcome in scoring.outcomes(record, numbers)]
    present, absent = ([o.probability[0] for o in found if o.has_match == each] for each in (True, False))
    assert np.mean([outcome.score for outcome in found if outcome.has_match]) >= 0.8
    assert np.median(present) > 0.6 > 0.3 > np.median(absent)


def test_an_alignment_that_could_go_either_way_round_shares_its_probability():
    brain, hierarchy = mirrored_brain(8)
    half = hierarchy.subgraph(brain, ("left",)).graph
    regions = [
        np.flatnonzero(half.properties["region"] == name) for name in np.unique(half.properties["region"])
    ]
    whole = np.kron([[1, 0.1], [0.1, 1]], half.adjacency.toarray())

    def scan(seed):
        fibres = np.triu(np.random.default_rng(seed).poisson(whole), 1)
        graph = Graph.from_adjacency(fibres + fibres.T)
        return [Subgraph(graph, members + side) for side in (0, half.n_vertices) for members in regions]

    examples, candidates = scan(1)[:8], scan(2)
    for region, found in enumerate(rank_each(examples, candidates, make_delta("default"))):
        assert set(found.order[:2]) == {region, region + 8}
        assert found.probability[0] < 0.7 and 0.5 < found.probability[:2].sum() <= 1
    known = tuple((vertex, vertex) for vertex in examples[0].ids[:3])
    settled = rank(examples[1:2], candidates, make_delta("default", DeltaSettings(known=known)))
    assert settled.order[0] == 1 and settled.probability[0] > 0.9


def test_names_with_typing_errors_match_and_other_names_do_not():
    graph = random_graph(0, size=4, density=1)
    people = {
        "example": ["Maria Gonzalez", "Peter Lindqvist", "Aiko Tanaka", "Samuel Okafor"],
        "strangers": ["Olivia Reid", "Hassan Malik", "Wei Zhang", "Chloe Dubois"],
        "mistyped": ["Maria Gonzales", "Lindqvist, Peter", "Aiko Tanakka", "samuel okafro"],
    }
    example, *candidates = (replace(graph, properties={"name": object_array(n)}) for n in people.values())
    ranking = ranked(example, candidates, features=("name",))
    assert (
        ranking.order[0] == 1
        and ranking.evidence["features"][0] < 0.5 < 0.99 < ranking.evidence["features"][1]
    )


def test_evidence_that_was_not_measured_is_missing():
    graph = random_graph(0)
    ranking = ranked(graph, [replace(graph), random_graph(1, size=200)])
    assert ranking.evidence["graph matching"][0] == 0 and np.isnan(ranking.evidence["graph matching"][1])


def test_near_copies_that_are_closer_to_each_other_are_not_the_example_s():
    template, rng = random_graph(0, size=40, density=0.5), np.random.default_rng(0)

    def varied(graph, spread):
        return replace(graph, weights=graph.weights * rng.lognormal(0, spread, graph.n_edges))

    ours, theirs = varied(template, 0.45), varied(template, 0.45)
    example, own_strain = varied(ours, 0.1), varied(ours, 0.1)
    other_strain = [varied(theirs, 0.1) for _ in range(8)]
    without = ranked(example, other_strain)
    assert without.evidence["graph matching"][0] < 0.15 and without.probability[0] < 0.3
    assert ranked(example, [*other_strain, own_strain]).probability[0] > 0.8


def test_a_stand_in_for_a_missing_cell_type_is_not_believed():
    case = simulations.cell_types(1_001)
    delta, firsts = make_delta("default"), []
    for row, example in enumerate(case.examples):
        firsts.append(rank([example], case.candidates[:row] + case.candidates[row + 1 :], delta))
    assert "partners by vertex types" in firsts[0].used
    chances = np.array([ranking.probability[0] for ranking in firsts])
    assert np.mean(chances > 0.5) <= 0.1 and np.median(chances) < 0.1


def test_glomeruli_are_matched_by_the_types_of_their_partners(data):
    case = connectomes.glomeruli("ORN", typed=True)
    rankings = rank_each(case.examples, case.candidates, make_delta("default"))
    right = np.array([truth[ranking.order[0]] for ranking, truth in zip(rankings, case.truth, strict=True)])
    assert len(right) == 51 and right.sum() >= 48
    assert all(ranking.probability[0] < 0.9 for ranking in compress(rankings, ~right))
