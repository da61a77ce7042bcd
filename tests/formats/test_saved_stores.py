"""What a release stored opens whole. Never regenerate a saved store: add one for each new format version.

Each is a backup of the demo, after a partition, three more queries, two verdicts, a model and a rename.
"""

from pathlib import Path

import pytest

import subnom_db
from subnom_db.store.schema import SCHEMA_VERSION

VERSION_1 = Path(__file__).with_name("version1.subnom")


def run(db, text):
    with db.session("WRITE") as session:
        return session.run(text).value()


def test_version_1_as_a_home_and_as_a_backup(empty_store, monkeypatch, subnom):
    with subnom_db.connect() as db, monkeypatch.context() as patch:
        # Unmigrated and without the later indexes, the restored store is a home as that release left it.
        patch.setattr("subnom_db.store.restore.ensure_schema", lambda store: None)
        db.restore(VERSION_1)
        run(db, "DROP INDEX subnom_vertex_graph")
        run(db, "MATCH (s:SubnomStore) SET s.rules = [rule IN s.rules WHERE rule <> 'schema/vertex_graph']")
        run(db, "MATCH (m:SubnomModel) SET m.created = datetime({datetime: m.created, timezone: 'UTC'})")
        assert run(db, "MATCH (s:SubnomStore) RETURN s.version") == [1]
    with subnom_db.connect() as db:
        assert "subnom_vertex_graph" in run(db, "SHOW INDEXES YIELD name")
        check_version_1(db)
        for command in ["queries"], ["runs"], ["jobs", "list"], ["lineage", "list", "demo-reddit"]:
            assert subnom.json(*command)
        db.restore(VERSION_1, replace=True, discard_verdicts=True)
        check_version_1(db)


def check_version_1(db):
    assert run(db, "MATCH (s:SubnomStore) RETURN s.version") == [SCHEMA_VERSION]
    assert [model.created[-1] for model in db.models()] == ["Z"]
    assert db.check() == []
    assert [(graph.name, graph.vertices, graph.edges) for graph in db.graphs()] == [
        ("demo-brain", 587, 17_029),
        ("demo-corrupted", 200, 10_257),
        ("demo-reddit", 26_251, 47_372),
    ]
    assert sorted(block.size for block in db.blocks("demo-brain@found")) == [14, 24, 24, 74, 82, 82]

    reviewed = "q77gbmxnxb"
    assert [(v.reviewer, v.answer) for v in db.verdicts(reviewed)] == [("first", "no"), ("second", "yes")]
    best = db.show(reviewed).nominations[0]
    assert (best.block, best.first_rank) == ("demo-brain:right/region_10", 2)
    assert best.delta == pytest.approx(0.765, abs=1e-3)
    db.undo(reviewed, reviewer="first")
    db.undo(reviewed, reviewer="second")
    assert db.show(reviewed).nominations[0].block == "demo-brain:right/region_03"
    assert db.graph(db.show("qs2kvs4twp").nominations[0].block).n_vertices == 26
    assert db.show("qjvj8gckhv").nominations[0].vertex == "22"

    learned = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="homologues")
    assert learned.nominations[0].block == "demo-brain:right/region_03"
    assert db.rerun("qzntsp99qt").nominations[0].block == "demo-reddit:2024-04/teatalk"
    assert [rename.successor for rename in db.lineage("demo-reddit")] == ["windriders"]
    assert len(db.show_run("rxv273z6hh").as_dict()["outliers"]) == 40
    assert len(db.job_history("demo-nightly")) == 2
