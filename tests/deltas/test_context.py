import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.transform import Rotation

from benchmarks.scoreboard.connectomes import regions
from benchmarks.scoreboard.simulations import motifs
from subnom_db.engine.context import alignment
from subnom_db.engine.context.locate import correspondence, locate
from subnom_db.engine.context.sides import Surroundings
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.match import soft
from subnom_db.engine.nominate.ranking import rank, rank_each
from subnom_db.engine.nominate.vertices import rank_vertices
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.requests import DeltaSettings

BLIND = DeltaSettings(use_coordinates=False)
BRAIN, REGIONS = mirrored_brain(seed=20)


def blocks_of(graph, side):
    return REGIONS.subgraphs_under(graph, (side,))


def placed(points):
    return replace(BRAIN, properties={**BRAIN.properties, **dict(zip("xyz", points.T, strict=True))})


def hits(examples, candidates, settings=None, delta="context"):
    """The share of examples that put the candidate of their own number first, and what was used."""
    rankings = rank_each(examples, candidates, make_delta(delta, settings))
    return np.mean([ranking.order[0] == row for row, ranking in enumerate(rankings)]), rankings[0].used


def test_edges_alone_find_the_mirrored_regions():
    share, used = hits(blocks_of(BRAIN, "left"), blocks_of(BRAIN, "right"), BLIND)
    assert share >= 0.9
    assert "aligned surroundings" in used and "coordinates" not in used


@pytest.mark.parametrize(("side", "mirrored"), [("right", True), ("left", False)])
def test_the_mirror_is_found_in_a_turned_rescaled_scan(side, mirrored):
    turned = placed(Rotation.from_rotvec([0.5, -1.9, 0.8]).apply(BRAIN.coordinates) / 1000 + 7)
    share, used = hits(blocks_of(BRAIN, "left"), blocks_of(turned, side))
    assert share == 1
    assert used.startswith("mirrored coordinates" if mirrored else "coordinates")


def test_coordinates_work_without_edges_and_with_gaps():
    points = BRAIN.coordinates.copy()
    points[::7] = np.nan
    bare = replace(
        placed(points), sources=BRAIN.sources[:0], targets=BRAIN.targets[:0], weights=BRAIN.weights[:0]
    )
    assert hits(blocks_of(bare, "left"), blocks_of(bare, "right"))[0] == 1


@pytest.mark.parametrize("spread", [0, 1])
def test_meaningless_coordinates_do_no_harm(spread):
    noisy = placed(np.random.default_rng(0).normal(0, spread, BRAIN.coordinates.shape))
    assert hits(blocks_of(noisy, "left"), blocks_of(noisy, "right"))[0] >= 0.9


def test_the_frame_is_hemisphere_on_hemisphere_however_the_blocks_hang():
    left, right = (REGIONS.subgraph(BRAIN, (side,)) for side in ("left", "right"))
    example, match = blocks_of(BRAIN, "left")[0], blocks_of(BRAIN, "right")[0]
    lobe = Subgraph(BRAIN, np.union1d(match.members, blocks_of(BRAIN, "right")[1].members))
    for above_example, above_match in [
        (None, right),
        (left, None),
        (left, lobe),
        (left, replace(lobe, parent=right)),
    ]:
        around = Surroundings()
        targets = around.enclosing(replace(match, parent=above_match))
        sides = around.sides(replace(example, parent=above_example), targets)
        np.testing.assert_array_equal(sides.source.members, left.members)
        np.testing.assert_array_equal(sides.target.members, right.members)


@pytest.mark.parametrize("settings", [None, BLIND])
def test_scans_in_one_graph_are_aligned_hemisphere_by_hemisphere(settings):
    columns = {name: np.r_[column, column] for name, column in BRAIN.properties.items()}
    twice = sparse.block_diag([BRAIN.adjacency] * 2)
    study = Graph.from_adjacency(twice, properties=columns, coordinate_names=BRAIN.coordinate_names)
    levels = [np.repeat([0, 1], BRAIN.n_vertices), columns["hemisphere"], columns["region"]]
    scans = Hierarchy.from_labels(np.arange(study.n_vertices), levels)
    blocks = [scans.subgraph(study, path) for path in scans.blocks if len(path) == 3]
    ranking = rank(blocks[2:3], blocks, make_delta("context", settings))
    assert {blocks[position].path[-1] for position in ranking.order[:3]} == {blocks[2].path[-1]}


def test_a_graph_without_hemispheres_is_laid_over_its_own_mirror_image():
    left, right = (
        [replace(block, parent=None) for block in blocks_of(BRAIN, side)] for side in ("left", "right")
    )
    assert hits(left, right + left, delta="default")[0] == 1


def test_large_surroundings_are_aligned_as_cells(monkeypatch):
    for module in (soft, alignment):
        monkeypatch.setattr(module, "MAX_DENSE_VERTICES", 100)
        monkeypatch.setattr(module, "CELLS", 90)
    shapes = []
    rescale = soft.standardised
    monkeypatch.setattr(soft, "standardised", lambda score: shapes.append(score.shape) or rescale(score))
    graph = replace(BRAIN)
    assert hits(blocks_of(graph, "left"), blocks_of(graph, "right"), BLIND)[0] >= 0.75
    assert set(shapes) == {(90, 90)}


@pytest.mark.parametrize("kind", ["numbers", "words"])
def test_chosen_features_tell_apart_what_edges_cannot(kind):
    ring = np.roll(np.eye(6), 1, axis=1)
    values = np.repeat([3.0, 1.0, 3.0, 2.0, 5.0], 6) * 1e9
    values[::5] = np.nan
    column = values if kind == "numbers" else object_array([str(v) if v == v else None for v in values])
    host = Graph.from_adjacency(np.kron(np.eye(5), ring + ring.T), properties={"type": column})
    example, *candidates = (Subgraph(host, np.arange(start, start + 6)) for start in range(0, 30, 6))
    ranking = rank([example], candidates, make_delta("default", DeltaSettings(features=("type",))))
    assert ranking.order[0] == 1
    assert ranking.evidence["features"][0] < 0.01
    assert "the features type" in ranking.used
    with pytest.raises(NotFoundError, match="Did you mean type"):
        rank([example], candidates, make_delta("default", DeltaSettings(features=("typ",))))


def test_correspondence_recovers_the_vertices_of_a_shuffled_graph():
    order = np.random.default_rng(1).permutation(BRAIN.n_vertices)
    shuffled = Graph.from_adjacency(BRAIN.adjacency[order][:, order])
    members, elsewhere = (REGIONS.blocks["left", name] for name in ("region_01", "region_05"))
    example = Subgraph(BRAIN, members)
    match, other = (Subgraph(shuffled, np.flatnonzero(np.isin(order, m))) for m in (members, elsewhere))
    pairing = correspondence(example, match, BLIND)
    assert np.mean(order[match.members[pairing.argmax(axis=1)]] == members) >= 0.9
    assert correspondence(example, other, BLIND) is None


def test_the_default_goes_by_block_models_where_surroundings_are_noise():
    task = motifs(100, count=2)
    assert locate(task.examples[0], Subgraph.whole(task.examples[0].host), BLIND) is None
    for ranking, truth in zip(
        rank_each(task.examples, task.candidates, make_delta("default")), task.truth, strict=True
    ):
        assert "fitted block models" in ranking.used and "surroundings" not in ranking.used
        assert truth[ranking.order[: truth.sum()]].mean() >= 0.75


def test_the_default_finds_a_noisy_copy_among_many_small_blocks():
    rng = np.random.default_rng(0)
    uppers = [np.triu(rng.random((24, 24)) < 0.2, 1) for _ in range(60)]
    uppers[-1] = uppers[0] & (rng.random((24, 24)) > 0.05)
    example, *candidates = (Subgraph.whole(Graph.from_adjacency(upper | upper.T)) for upper in uppers)
    ranking = rank([example], candidates, make_delta("default"))
    assert ranking.order[0] == len(candidates) - 1
    assert ranking.probability[0] > 0.5 > ranking.probability[1]


def test_vertices_of_the_match_come_first_and_the_example_is_left_out():
    example, match = blocks_of(BRAIN, "left")[2], blocks_of(BRAIN, "right")[2]
    for scope in (match.parent, Subgraph.whole(BRAIN)):
        ranking = rank_vertices([example], scope)
        assert set(ranking.vertices) == set(scope.members) - set(example.members)
        assert np.isin(ranking.vertices[: match.size], match.members).mean() >= 0.7
        assert (np.diff(ranking.score) <= 0).all()


def test_vertices_are_ranked_through_grown_candidates_where_nothing_aligns():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((300, 300)) < 0.01, 1)
    upper[100:110, 100:110] = np.triu(np.ones((10, 10)), 1)
    clique = Subgraph.whole(Graph.from_adjacency(1 - np.eye(10)))
    ranking = rank_vertices([clique], Subgraph.whole(Graph.from_adjacency(upper | upper.T)))
    assert set(ranking.vertices[:10]) == set(range(100, 110))
    assert "found candidates" in ranking.used


@pytest.mark.parametrize(("use_coordinates", "least"), [(False, 0.9), (True, 0.99)])
def test_real_hemispheres_and_no_confidence_without_the_match(data, use_coordinates, least):
    delta = make_delta("default", DeltaSettings(use_coordinates=use_coordinates))
    found, absent = [], []
    for task in (regions(scan, scan) for scan in ("A1", "A2", "B1", "B2")):
        rankings = rank_each(task.examples, task.candidates, delta)
        found += [truth[ranking.order[0]] for ranking, truth in zip(rankings, task.truth, strict=True)]
    for example, truth in zip(task.examples, task.truth, strict=True):
        others = [task.candidates[column] for column in np.flatnonzero(~truth)]
        absent.append(rank([example], others, delta).probability[0])
    assert np.mean(found) >= least
    assert np.median(absent) < 0.3


def test_a_trusted_alignment_imports_nothing_heavy():
    code = (
        "import sys\n"
        "from subnom_db.engine.deltas.registry import make_delta\n"
        "from subnom_db.engine.nominate.ranking import rank\n"
        "from subnom_db.engine.simulate.brain import mirrored_brain\n"
        "graph, regions = mirrored_brain()\n"
        "left, right = (regions.subgraphs_under(graph, (side,)) for side in ('left', 'right'))\n"
        "rank(left[:1], right, make_delta('default'))\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "sklearn", "scipy.optimize", "scipy.stats", "scipy.spatial"} & set(loaded.split())
