"""What a release stored opens whole. Never regenerate a saved store: add one for each new format version.

Version 1 is a backup of the demo, after a partition, three more queries, two verdicts, a model and a rename.
Version 2 has a refreshed typed graph with a standing query, an expansion, an alignment, a run and a rename.
Version 3 has own nodes with a job and a write-back, a packed graph, typed values and a match's edges.
The two with `own` in their names have a graph that was loaded from the nodes of own_nodes.cypher, and a ring.
"""

from datetime import date
from pathlib import Path

import pytest

import subnom_db
from subnom_db.model.columns import Point
from subnom_db.store.migration import PREFIXED_TYPES
from subnom_db.store.schema import SCHEMA_VERSION

VERSION_1 = Path(__file__).with_name("version1.subnom")
VERSION_2 = Path(__file__).with_name("version2.subnom")
VERSION_3 = Path(__file__).with_name("version3.subnom")


def run(db, text):
    with db.session("WRITE") as session:
        return session.run(text).value()


def test_version_3(empty_store, empty):
    with subnom_db.connect() as db:
        db.restore(VERSION_3)
        assert db.check() == []
        assert [
            (graph.name, graph.vertices, graph.own, bool(graph.native_part)) for graph in db.graphs()
        ] == [
            ("own", 23, True, False),
            ("packed", 126, False, False),
            ("rings", 7, False, True),
        ]
        assert [(v.vertex, v.reviewer, v.gone) for v in db.verdicts("qx953cwtcv")] == [("4", "first", True)]
        assert [each.name for each in db.write_backs()] == ["circle"] and len(db.job_history("standing")) == 1
        assert db.graph("own").properties["tags"][0] == ["x", "y"]
        assert db.rerun("qm2tt56gvk")[0].block == db.show("qm2tt56gvk")[0].block == "packed:right/region_01"

        rings, result = db.graph("rings"), db.show("qrcqxs8x9p")
        assert rings.properties["place"][0] == Point(4326, (1.5, 2.5)) and rings.weight_name == "amount"
        assert rings.edge_properties["paid"][0] == date(2024, 1, 2)
        assert rings.weights[list(result[0].edges)].tolist() == [20, 30]
        assert result[0].answer == "yes" and "1 edge" in result[0].differences[0]
    empty()


def test_version_2(empty_store, empty):
    with subnom_db.connect() as db:
        db.restore(VERSION_2)
        assert db.check() == []
        assert [(graph.name, graph.vertices, graph.edges) for graph in db.graphs()] == [
            ("brain", 162, 2_408),
            ("corrupted", 60, 711),
            ("phones", 13, 6),
            ("reddit", 3_550, 7_090),
        ]
        assert sorted(block.size for block in db.blocks("brain@found")) == [66, 96]
        best = db.show("q4mw2wg6jf")[0]
        assert best.block == "brain:right/region_02"
        assert best.evidence["cut"] == pytest.approx(0.019, abs=1e-3)

        assert [(v.vertex, v.note, v.gone) for v in db.verdicts("q3bsh794mb")] == [
            ("p2", "another case", True)
        ]
        (told,) = db.job_history("standing")
        (match,) = told.matches
        (row,) = [row for row in db.show(told.query) if row.block == match["block"]]
        assert row.exact and sorted(row.mapping.values()) == row.members == ["p9", "t9"]
        assert row.subgraph.graph.edge_types.name(0) == "OWNS" and "Owner 9 (Person)" in row.caption

        for query, kind, reviewer in ("qwbkd5k4kb", "expand", "first"), ("q76c626qpp", "align", "second"):
            assert db.show(query).query.kind == kind
            db.undo(query, reviewer=reviewer)
            assert [each.answer for each in db.verdicts(query)] == ["yes", "undo"]
        assert len(db.show_run("rmmf8c64k8").as_dict()["outliers"]) == 5
        assert [rename.successor for rename in db.lineage("reddit")] == ["windriders"]
    empty()


def restore_as_a_home(db, path):
    """Unmigrated, the restored store is a home as its release left it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("subnom_db.store.restore.ensure_schema", lambda store: None)
        patch.setattr("subnom_db.store.restore.PREFIXED_TYPES", ())
        db.restore(path)


@pytest.mark.parametrize("form", ["home", "backup"])
@pytest.mark.parametrize(("version", "on_the_ring"), [(1, "q6jb5wnxrn"), (2, "qxjm33rt5g")])
def test_copies_of_own_nodes_are_cleared(empty_store, empty, version, on_the_ring, form):
    empty()
    path = VERSION_1.with_name(f"version{version}-own.subnom")
    with subnom_db.connect() as db:
        run(db, "CREATE CONSTRAINT FOR (n:Member) REQUIRE n.nhs IS UNIQUE")
        run(db, VERSION_1.with_name("own_nodes.cypher").read_text())
        run(db, "CREATE (:Shelf)-[:IN]->(:Room)")
        restore_as_a_home(db, path) if form == "home" else db.restore(path)
        assert run(db, "MATCH (n) RETURN sum(n.age)") == [612 if form == "home" else 306]
    with subnom_db.connect() as db:
        assert db.check() == [] and run(db, "MATCH (n) RETURN sum(n.age)") == [306]
        assert run(db, f"MATCH (n)-[:{'|'.join(PREFIXED_TYPES)}]->() RETURN labels(n)") == [["Shelf"]]
        assert [row.vertex for row in db.rerun(on_the_ring)] == ["d", "f"]
        if version == 1:
            (judged,) = db.verdicts("qdrh56sf9r")
            assert db.show("qdrh56sf9r")[0].vertex == judged.vertex in db.graph("own").ids
        else:
            assert {v.note: v.gone for v in db.verdicts("qmpmc7xxd2")} == {"phone 3": True, "phone 4": False}
            assert db.show("qrqbtbqn7g")[0].vertex == "8" and len(db.show_run("r87srfhbwc").outliers) == 2
            db.refresh("own")
            assert sorted(row.vertex for row in db.rerun("qrqbtbqn7g")) == ["10", "11", "8", "9"]
            assert [verdict.gone for verdict in db.verdicts("qrqbtbqn7g")] == [False] and db.check() == []
    empty()


def test_version_1_as_a_home_and_as_a_backup(empty_store, subnom):
    with subnom_db.connect() as db:
        restore_as_a_home(db, VERSION_1)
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
