import numpy as np
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.examples import cypher_examples
from subnom_db.api.query.nominate import nominate, nominate_each, rerun
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import InputError, LimitError, NotFoundError
from subnom_db.store.user_cypher import run_user_cypher


def deltas(result):
    return {row.block: row.delta for row in result.nominations}


def test_a_query_reads_back_and_reruns(store, brain):
    result = nominate(store, f"{brain}:left/region_02", f"{brain}:right", top=3, seed=5)
    assert [row.rank for row in result.nominations] == [1, 2, 3]
    assert result.nominations[0].block == f"{brain}:right/region_02"
    assert catalog.show(store, result.id) == result
    assert len(catalog.show(store, result.id, top=50).nominations) == 5
    again = rerun(store, result.id)
    assert again.id != result.id and deltas(again) == deltas(result)


def test_address_ids_and_cypher_name_the_same_example(store, brain):
    address = f"{brain}:left/region_03"
    ids = set(catalog.blocks(store, address, members=True)[0].members)
    by_vertices = (
        f"MATCH (v:SubnomVertex {{graph: '{brain}', hemisphere: 'left', region: 'region_03'}}) RETURN v"
    )
    by_block = f"MATCH (b:SubnomBlock {{address: '{address}'}}) RETURN b"
    expected = deltas(nominate(store, address, f"{brain}:left"))
    assert address not in expected
    for example in (ids, cypher_examples(store, by_vertices), cypher_examples(store, by_block)):
        assert deltas(nominate(store, example, f"{brain}:left")) == pytest.approx(expected)


def test_the_closest_example_wins_and_each_equals_one_at_a_time(store, brain):
    each = nominate_each(store, f"{brain}:left", f"{brain}:right")
    alone = nominate(store, f"{brain}:left/region_02", f"{brain}:right")
    assert deltas(each[1]) == pytest.approx(deltas(alone), abs=1e-5)
    both = nominate(store, [f"{brain}:left/region_01", f"{brain}:left/region_02"], f"{brain}:right")
    closest = {block: min(deltas(each[0])[block], delta) for block, delta in deltas(alone).items()}
    assert deltas(both) == pytest.approx(closest, abs=1e-5)


def test_candidates_in_another_graph(store, brain):
    save_graph(store, brain + "2", *mirrored_brain(5))
    result = nominate(store, f"{brain}:left/region_04", f"{brain}2", level=2)
    assert result.nominations[0].block == f"{brain}2:left/region_04"
    assert len(result.nominations) == 10
    save_graph(store, brain, *mirrored_brain(2), replace=True)
    assert catalog.show(store, result.id) == result
    assert dropping.drop(store, brain, cascade=True).queries == (result.id,)


def test_where_narrows(store, brain):
    example, scope = f"{brain}:left/region_01", f"{brain}:right"
    kept = nominate(store, example, scope, where="b.name ENDS WITH '2' OR b.name = 'region_03' // why")
    assert set(deltas(kept)) == {f"{scope}/region_02", f"{scope}/region_03"}
    with pytest.raises(InputError, match="satisfies"):
        nominate(store, example, scope, where="b.size < 0")
    vertices = nominate(store, example, scope, vertices=True, where="v.region = 'region_05'")
    members = catalog.blocks(store, f"{scope}/region_05", members=True)[0].members
    assert {row.vertex for row in vertices.nominations} == set(members)


def test_grown_candidates_go_with_their_query(store, name):
    graph, hierarchy = mirrored_brain(4)
    save_graph(store, name, graph)
    example = set(hierarchy.subgraph(graph, ("left", "region_01")).ids)
    result = nominate(store, example, name)
    first = catalog.blocks(store, result.nominations[0].block, members=True)[0]
    assert set(first.members) != example and first.size == result.nominations[0].size
    dropping.drop(store, result.id)
    with pytest.raises(NotFoundError):
        catalog.blocks(store, first.block)


@pytest.mark.parametrize(
    "text",
    [
        "CREATE (n:Intruder) RETURN n",
        "MATCH (v:SubnomVertex) SET v.id = 'x' RETURN v",
        "LOAD CSV FROM 'file:///absent.csv' AS row RETURN row",
        "CALL { LOAD CSV FROM 'file:///absent.csv' AS row RETURN row } RETURN row",
        "CALL db.labels()",
        "SHOW TRANSACTIONS",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "CREATE INDEX FOR (n:Intruder) ON (n.x)",
    ],
)
def test_cypher_that_does_more_than_read_is_refused(store, text):
    with pytest.raises(InputError, match="Only Cypher that reads"):
        list(run_user_cypher(store, text))


def test_cypher_limits(store):
    rows = "UNWIND range(1, $n) AS i RETURN i"
    assert len(list(run_user_cypher(store, rows, {"n": 10}, max_rows=10))) == 10
    with pytest.raises(LimitError, match="rows"):
        list(run_user_cypher(store, rows, {"n": np.iinfo(np.int32).max}, max_rows=10))
    endless = "UNWIND range(1, 100000) AS i UNWIND range(1, 100000) AS j RETURN sum(i * j % 7)"
    with pytest.raises(LimitError, match="seconds"):
        list(run_user_cypher(store, endless, max_seconds=0.2))
    with pytest.raises(InputError, match="Invalid input"):
        list(run_user_cypher(store, "MACH (n) RETURN n"))
