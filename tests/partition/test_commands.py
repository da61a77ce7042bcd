import secrets

import numpy as np
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean
from subnom_db.api.loading.files import read_graph
from subnom_db.api.loading.partition import partition
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.measure.evaluate import evaluate
from subnom_db.api.measure.simulate import simulate
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import hsbm, planted
from subnom_db.model.errors import ConflictError, InputError


def members(store, address):
    return {frozenset(block.members) for block in catalog.blocks(store, address, members=True)}


@pytest.fixture(scope="module")
def brain(store):
    name = f"brain{secrets.token_hex(4)}"
    save_graph(store, name, *mirrored_brain(regions=6))
    yield name
    dropping.drop(store, name)


def test_simulate_then_partition(subnom, store, name):
    (drawn,) = subnom.json("simulate", "hsbm", name, "--branching", "3,2", "--size", 25)
    assert (drawn["vertices"], drawn["blocks"], drawn["depth"]) == (150, 3, 2)
    rows = subnom.json("partition", name, "--name", "found")
    assert rows == [{"block": f"{name}@found:{number}", "size": 50, "children": 2} for number in "123"]
    assert members(store, f"{name}@found") == members(store, name)


def test_a_block_is_partitioned_and_replaced_only_when_asked(store, name):
    simulate(store, name, hsbm([2, 3], 20, [0.01, 0.03, 0.7]))
    partition(store, f"{name}:1", "inner")
    with pytest.raises(ConflictError):
        partition(store, f"{name}:2", "inner")
    with pytest.raises(InputError, match="no coordinates"):
        partition(store, f"{name}:2", "inner", replace=True, coordinates=True)
    assert members(store, f"{name}@inner") == members(store, f"{name}:1")
    partition(store, f"{name}@inner", "inner", "gmm", parts=1, depth=1, replace=True)
    assert members(store, f"{name}@inner") < members(store, name)


def test_outliers_can_be_left_out(store, name):
    simulate(store, name, planted([30, 30], 0.6, 0.05))
    outliers = set(clean(store, name, communities=2, outliers=0.1).as_dict()["outliers"])
    partition(store, name, "kept", without_outliers="latest")
    assert outliers and set().union(*members(store, f"{name}@kept")) == set(map(str, range(60))) - outliers


def test_written_tables_load_as_the_same_graph(subnom, tmp_path):
    edges = tmp_path / "edges.csv"
    model = ["--sizes", "20,30", "--within", 0.1, "--between", 0, "--directed", "--seed", 3]
    subnom("simulate", "sbm", "--output", edges, *model)
    reading = read_graph(edges, nodes=tmp_path / "nodes.csv", levels=["level1"])
    drawn = draw(planted([20, 30], 0.1, 0), directed=True, seed=3)
    order = reading.graph.positions(drawn.graph.ids)
    assert not (reading.graph.adjacency[order][:, order] != drawn.graph.adjacency).nnz
    np.testing.assert_array_equal(reading.hierarchy.blocks[("2",)], np.sort(order[drawn.labels() == 1]))
    assert "--replace" in subnom("simulate", "sbm", "--output", edges, expect=1).stderr
    assert "NAME" in subnom("simulate", "sbm", expect=2).stderr


def test_evaluate_a_stored_graph(subnom, brain, tmp_path):
    sides = [
        "--each",
        f"{brain}:left",
        "--in",
        f"{brain}:right",
        "--each",
        f"{brain}:right",
        "--in",
        f"{brain}:left",
    ]
    rows = subnom.json("evaluate", "graph", *sides, "--plot", tmp_path / "curves.png")
    first = {row["scheme"]: row for row in rows if row["measure"] == "top 1"}
    assert first.keys() == {"default", "size", "chance"}
    assert first["default"]["low"] > first["chance"]["mean"] == pytest.approx(1 / 6)
    assert first["default"]["count"] == 12
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_pairs_from_a_spreadsheet(store, brain, tmp_path):
    table = tmp_path / "pairs.csv"
    text = f"Match;Example\r\nregion_01;region_01\r\n{brain}:right/region_03;{brain}:left/region_02\r\n"
    table.write_bytes(text.encode("utf-8-sig"))
    evaluation = evaluate(store, f"{brain}:left", f"{brain}:right", pairs=table)
    assert evaluation.values("default", "top 1").tolist() == [1, 0]
    table.write_text("left,right\nregion_02,region_02\n")
    with pytest.raises(InputError, match="example and match"):
        evaluate(store, f"{brain}:left", f"{brain}:right", pairs=table)


def test_a_scope_needs_true_blocks(store, brain):
    with pytest.raises(InputError, match="no blocks under it"):
        evaluate(store, f"{brain}:left", f"{brain}:right/region_01")


def test_evaluate_hsbm_needs_no_database(subnom):
    command = ["evaluate", "hsbm", "--trials", 2, "--scale", 0.05, "--delta", "blockmodel", "--format", "csv"]
    lines = subnom(*command, env={"NEO4J_URI": "nonsense"}).stdout.splitlines()
    assert lines[0] == "scheme,measure,mean,low,high,count" and len(lines) == 1 + 3 * 7
