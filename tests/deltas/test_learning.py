from dataclasses import replace

import numpy as np
import pytest

from subnom_db.api.catalog.dropping import drop
from subnom_db.api.loading.files import load_connectome
from subnom_db.api.measure import learn as api
from subnom_db.api.query.nominate import nominate
from subnom_db.api.sources.graph import saved_models
from subnom_db.engine.deltas.learned import LearnedDelta, LearnedModel
from subnom_db.engine.deltas.learning import Lesson, learn_delta
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank_each
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import ConflictError, InputError, NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.store.models import read_model, save_model


def lesson(seed, count=10):
    """Matches share their `signal` and nothing else."""
    rng = np.random.default_rng(seed)

    def block(number):
        upper = np.triu(rng.random((8, 8)) < 0.4, 1)
        columns = {"signal": rng.normal(number, 0.3, 8), "noise": rng.normal(rng.normal(), 1, 8)}
        return Subgraph.whole(replace(Graph.from_adjacency(upper | upper.T), properties=columns))

    return Lesson(list(map(block, range(count))), list(map(block, range(count))), np.eye(count, dtype=bool))


def test_learning_finds_the_evidence_that_matters_and_it_carries_over():
    learning = learn_delta([lesson(0)], DeltaSettings(features=("noise", "signal")))
    assert next(iter(learning.model.weights)) == "feature signal"
    assert learning.first > learning.first_by_default + 0.4
    fresh = lesson(1)
    delta = LearnedDelta(LearnedModel.from_bytes(learning.model.to_bytes()))
    rankings = rank_each(fresh.examples, fresh.candidates, delta)
    assert np.mean([ranking.order[0] == row for row, ranking in enumerate(rankings)]) >= 0.8
    assert np.mean([ranking.probability[0] for ranking in rankings]) > 0.5


def test_a_model_of_the_first_release_still_ranks():
    weights = b'{"size":0.4,"role":0.2,"default":0.2,"shared neighbours":0.1,"graph matching":0.1}'
    stored = b'{"weights":%b,"calibration":[-3.0,-1.0,1.0,-1.0,-0.5],"use_coordinates":true,"version":1}'
    graph, regions = mirrored_brain(6)
    left, right = (regions.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    ranking = rank_each(left[:1], right, LearnedDelta(LearnedModel.from_bytes(stored % weights)))[0]
    assert ranking.order[0] == 0 and (np.diff(ranking.probability) < 0).all()
    assert np.ptp(ranking.evidence["role"]) > 0


def test_too_few_pairs_and_damaged_models_are_refused():
    with pytest.raises(InputError, match="at least 3 examples"):
        learn_delta([lesson(0, count=2)])
    with pytest.raises(InputError, match="damaged"):
        LearnedModel.from_bytes(b'{"weights": 3}')


@pytest.fixture
def brain(store, name, tmp_path):
    graph, _ = mirrored_brain(6)
    nodes, edges = tmp_path / "nodes.csv", tmp_path / "edges.csv"
    vertices = zip(graph.ids, graph.properties["hemisphere"], graph.properties["region"], strict=True)
    nodes.write_text("\n".join(["id,hemisphere,region", *map(",".join, vertices)]))
    edges.write_text("\n".join(["source,target", *map("{},{}".format, graph.sources, graph.targets)]))
    load_connectome(store, name, edges, nodes=nodes)
    yield name
    drop(store, name)


def pairs_of(graph, count=4):
    return [(f"{graph}:left/region_0{n}", f"{graph}:right/region_0{n}") for n in range(1, count + 1)]


def test_a_learned_delta_is_saved_used_listed_and_removed(store, brain, subnom, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("\n".join(["Example,Match", *map(",".join, pairs_of(brain))]), encoding="utf-8-sig")
    assert sum(row["weight"] for row in subnom.json("learn", brain, table)) == pytest.approx(1)
    result = nominate(store, f"{brain}:left/region_05", f"{brain}:right", delta=brain)
    assert result.nominations[0].block == f"{brain}:right/region_05"
    assert result.query.used.startswith("learned weights")
    assert {"default", brain} <= {row["name"] for row in subnom.json("deltas")}
    with pytest.raises(ConflictError, match="`replace`"):
        api.learn(store, brain, pairs_of(brain))
    assert api.learn(store, brain, pairs_of(brain, 5), replace=True).examples == 5
    assert any(row["name"] == brain and "5 examples" in row["summary"] for row in subnom.json("models"))
    subnom("models", "remove", brain)
    with pytest.raises(NotFoundError, match="no Δ"):
        nominate(store, f"{brain}:left/region_05", f"{brain}:right", delta=brain)


def test_bad_pairs_and_names_save_nothing(store, brain):
    pairs = pairs_of(brain)
    with pytest.raises(ConflictError):
        api.learn(store, "context", pairs)
    with pytest.raises(NotFoundError, match="region_0"):
        api.learn(store, brain, [*pairs, (pairs[0][0], f"{brain}:right/region_77")])
    with pytest.raises(InputError, match="other than its example"):
        api.learn(store, brain, [*pairs, (pairs[0][0], pairs[0][0])])
    assert brain not in {model.name for model in api.models(store)}


def test_a_model_of_another_kind_is_never_replaced(store, name):
    save_model(store, name, "network", b"\x00\xff")
    with pytest.raises(ConflictError, match="another name"):
        save_model(store, name, api.LEARNED_KIND, b"{}", replace=True)
    with pytest.raises(NotFoundError, match="no Δ"):
        make_delta(name, saved=lambda: saved_models(store))
    assert read_model(store, name, "network") == b"\x00\xff"
    api.remove_model(store, name)
    with pytest.raises(NotFoundError):
        api.remove_model(store, name)
