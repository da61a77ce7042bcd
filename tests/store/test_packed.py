"""Graphs that are too large for native nodes, and their cache. The limits are lowered to fit small ones."""

from dataclasses import replace

import numpy as np
import pytest

from subnom_db.api.database import Database
from subnom_db.api.sources.cache import forget
from subnom_db.api.sources.stored import open_source
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import InputError
from subnom_db.model.indexes import kept_index
from subnom_db.store import packed
from subnom_db.store.cache import GraphCache

BRAIN, REGIONS = mirrored_brain(3)


@pytest.fixture
def db(server, empty_store, name, monkeypatch):
    monkeypatch.setattr("subnom_db.store.native.MAX_NATIVE_SIZE", BRAIN.n_edges - 1)
    monkeypatch.setattr("subnom_db.model.packed._DEPOSITED_LENGTH", 10)
    monkeypatch.setattr(packed, "_PIECE_BYTES", 1024)
    with Database(server.start) as opened:
        opened.save_graph(name, BRAIN, REGIONS)
        yield opened


def counts(cypher, name):
    text = "MATCH (v:SubnomVertex {graph: $g}) RETURN count(v), sum(COUNT { (v)-[:SUBNOM_EDGE]->() })"
    return cypher(text, g=name)[0]


def test_results_are_native_and_outlast_unpacking(db, cypher, name, subnom):
    assert counts(cypher, name) == (0, 0)
    ranked = db.expand(f"{name}:left/region_01", name, top=5)
    db.verdict(ranked.id, ranked[1].vertex, "no")
    found = db.nominate(f"{name}:left/region_01", f"{name}:right", grow=True)
    db.partition(name, "guessed")
    db.clean(name, communities=2, outliers=0.1, starts=1)

    def results():
        about = "MATCH (:SubnomVerdict {query: $id})-[:SUBNOM_ABOUT]->(v) RETURN v.id"
        first = "MATCH (:SubnomQuery {id: $id})-[:NOMINATES {rank: 1}]->()<-[:SUBNOM_IN]-(v) RETURN v.id"
        assert cypher(about, id=ranked.id) == [(ranked[1].vertex,)]
        assert sorted(each for (each,) in cypher(first, id=found.id)) == sorted(found[0].members)
        assert [problem for problem in db.check() if name in problem] == []
        return [(row.vertex, row.rank, row.answer) for row in db.show(ranked.id, top=100)]

    before = results()
    assert counts(cypher, name)[1] == 0
    assert "Unpacked" in subnom("unpack", name).stderr and db.unpack(name) == 0
    assert counts(cypher, name) == (BRAIN.n_vertices, BRAIN.n_edges) and results() == before
    assessed = "MATCH (:SubnomRun {graph: $g})-[:ASSESSED]->(v) RETURN count(v)"
    assert cypher(assessed, g=name) == [(BRAIN.n_vertices,)]

    db.refresh(name, BRAIN.induced(np.arange(1, BRAIN.n_vertices)))
    assert counts(cypher, name)[0] == BRAIN.n_vertices - 1
    db.drop(name, discard_verdicts=True)
    assert counts(cypher, name) == (0, 0)


@pytest.mark.parametrize("need", ["where", "example"])
def test_cypher_gets_nodes_when_it_first_needs_them(db, cypher, name, need):
    last = BRAIN.ids[-1]
    neighbours = set(BRAIN.ids[BRAIN.adjacency[[-1]].indices])
    linked = f"EXISTS {{ (v)-[:SUBNOM_EDGE]-({{id: '{last}'}}) }}"
    assert len(db.nominate(f"{name}:left/region_01", f"{name}:right", where="b.size > 0", delta="size")) == 3
    with pytest.raises(InputError, match="SUBNOM_EDGE"):
        db.expand({last}, name, where=linked.replace("SUBNOM_", ""))
    assert counts(cypher, name) == (0, 0)
    if need == "where":
        assert {row.vertex for row in db.expand({last}, name, where=linked)} == neighbours
    else:
        (example,) = db.cypher_examples(f"MATCH (v:SubnomVertex {{graph: '{name}'}}) WHERE {linked} RETURN v")
        assert set(example.vertex_ids) == neighbours


@pytest.fixture
def pulls(monkeypatch):
    """The pieces that have been read from Neo4j."""
    pulled, pull = [], packed._pull
    monkeypatch.setattr(packed, "_pull", lambda *given: pulled.extend(given[2]) or pull(*given))
    return pulled


def host(db, name):
    forget()
    return open_source(db, name).host


def test_the_cache_is_private_mended_kept_in_step_and_dropped(db, name, pulls):
    folder = GraphCache.of(db.endpoint, open_source(db, name).record.key).folder
    assert np.array_equal(host(db, name).targets, BRAIN.targets) and not pulls
    assert not any(path.stat().st_mode & 0o077 for path in [folder, folder.parent, *folder.iterdir()])

    for damage in (lambda file: file.write(b"\xff" * 4), lambda file: file.truncate(3)):
        for path in folder.iterdir():
            with path.open("r+b") as file:
                damage(file)
        graph = host(db, name)
        assert np.array_equal(graph.sources, BRAIN.sources) and graph.ids.tolist() == BRAIN.ids.tolist()
    assert pulls and not pulls.clear() and host(db, name).n_edges == BRAIN.n_edges and not pulls

    def total_weight():
        graph = host(db, name)
        return kept_index(graph, "total", lambda: built.append(1) or [graph.weights.sum(keepdims=True)])[0][0]

    built = []
    assert total_weight() == total_weight() == BRAIN.weights.sum() and len(built) == 1
    files = len(list(folder.iterdir()))
    db.refresh(name, replace(BRAIN, weights=2 * BRAIN.weights))
    assert total_weight() == 2 * BRAIN.weights.sum() and len(list(folder.iterdir())) <= files
    db.drop(name)
    assert not folder.exists()


def test_kept_indexes_give_what_new_ones_do(db, name):
    members = REGIONS.blocks["left",]
    for _ in range(2):
        graph = host(db, name)
        assert graph.positions(BRAIN.ids[::-1]).tolist() == list(range(BRAIN.n_vertices))[::-1]
        assert "nobody" not in host(db, name).position_of and not (graph.adjacency != BRAIN.adjacency).nnz
        assert np.array_equal(graph.induced(members).weights, BRAIN.induced(members).weights)
    blocks = "MATCH (b:SubnomBlock {address: $address}) RETURN b.edges"
    with db.session() as session:
        assert session.run(blocks, address=f"{name}:left").value() == [BRAIN.induced(members).n_edges]


def test_a_cache_that_cannot_be_written_is_done_without(db, name, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("subnom_db.store.cache._server_folder", lambda endpoint: tmp_path / "file" / "graphs")
    assert np.array_equal(host(db, name).weights, BRAIN.weights)


def test_a_refresh_writes_only_the_pieces_that_changed(db, cypher, name):
    key = open_source(db, name).record.key
    blobs = "MATCH (b:SubnomBlob {_part: $key}) WHERE b.name STARTS WITH 'piece' RETURN b.name"
    before, weights = set(cypher(blobs, key=key)), BRAIN.weights.copy()
    weights[0] += 1
    assert db.refresh(name, replace(BRAIN, weights=weights)).edges_added == 1
    after = set(cypher(blobs, key=key))
    assert len(before) > 10 and len(after - before) == 1 >= len(before - after)


def test_a_backup_holds_it_whole(db, name, tmp_path):
    ranked = db.expand(f"{name}:left/region_01", name, top=5)
    db.backup(tmp_path / "saved")
    db.unpack(name)
    db.restore(tmp_path / "saved", replace=True, discard_verdicts=True)
    assert [row.vertex for row in db.show(ranked.id)] == [row.vertex for row in ranked]
    assert open_source(db, name).record.native_part is None and db.check() == []
