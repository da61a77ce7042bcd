import csv
import io

import numpy as np
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean, runs, show_run
from subnom_db.api.jobs.runner import add_job, run_jobs
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.sources.outliers import cleaned_sources
from subnom_db.model.address import Address
from subnom_db.model.errors import DatabaseError, InputError, NotFoundError
from subnom_db.store import runs as stored_runs
from subnom_db.store.graphs import find_graph


def cypher(store, text, **parameters):
    with store.session() as session:
        return session.run(text, parameters).values()


def test_a_run_is_graph_properties_and_a_hierarchy(store, name, load):
    outliers = load()
    edges = catalog.graph(store, name).n_edges
    result = clean(store, name)
    assert set(result.outliers) == outliers and show_run(store, result.id).as_dict() == result.as_dict()

    found = cypher(
        store,
        "MATCH (:SubnomRun {id: $id})-[a:ASSESSED]->(v) "
        "RETURN v.id, a.community, a.outlier, a.score, a.reason",
        id=result.id,
    )
    assert sorted(found) == sorted(list(row.values())[:5] for row in result.rows()) and len(found) == 80
    blocks = catalog.blocks(store, result.run.hierarchy, members=True)
    assert {vertex: n for n, block in enumerate(blocks) for vertex in block.members} == result.communities
    assert catalog.graph(store, name).n_edges == edges
    assert set(catalog.graph(store, result.run.hierarchy).ids) == set(result.ids) - outliers

    ranked = nominate(store, [f"{name}:1"], f"{name}:2", vertices=True, without_outliers=result.id)
    second = set(catalog.graph(store, f"{name}:2").ids)
    assert {row.vertex for row in ranked.nominations} == second - outliers != second


def test_the_outliers_of_a_block_are_positions_in_the_whole_graph(store, name, load):
    load()
    with pytest.raises(NotFoundError, match="no cleaning run"):
        cleaned_sources(store, [name], "latest")
    result = clean(store, f"{name}:2", outliers=0.2)
    graph = catalog.graph(store, name)
    assert len(result.ids) == 35 and len(result.outliers) == 7
    kept = cleaned_sources(store, [name], "latest")[0][name].block(Address(name))
    assert set(graph.ids) - set(kept.ids) == set(result.outliers)
    other = save_graph(store, name + "b", graph.induced(np.arange(5)))
    with pytest.raises(InputError, match="says nothing about"):
        cleaned_sources(store, [other.name], result.id)


def test_runs_go_with_their_hierarchy_or_graph(store, name, load):
    load()
    first, second = clean(store, name), clean(store, name)
    assert [run.id for run in runs(store, name)] == [second.id, first.id]
    dropping.drop(store, first.run.hierarchy)
    assert runs(store, name) == [second.run]
    dropping.drop(store, name)
    with pytest.raises(NotFoundError):
        show_run(store, second.id)
    assert cypher(store, "MATCH (run:SubnomRun {graph: $name}) RETURN run", name=name) == []


def test_a_run_that_fails_to_publish_leaves_nothing(store, name, load, monkeypatch):
    load()

    def fail(transaction, run):
        assert runs(store, name) == []
        raise DatabaseError("The disk is full.")

    monkeypatch.setattr(stored_runs, "publish_run", fail)
    with pytest.raises(DatabaseError, match="disk"):
        clean(store, name)
    assert list(find_graph(store, name).hierarchies) == ["given"]
    assert cypher(store, "MATCH (:SubnomVertex {graph: $name})<-[a:ASSESSED]-() RETURN a", name=name) == []


def test_commands(subnom, store, name, tmp_path):
    subnom(
        "simulate",
        "corrupted",
        name,
        "--sizes",
        "50,50",
        "--within",
        0.6,
        "--between",
        0.1,
        "--corruption",
        "hubs",
    )
    graph = catalog.graph(store, name)
    found = subnom.json("clean", name, "--communities", 2, "--outliers", 0.2, "--plot", tmp_path / "run.png")
    assert set(found["outliers"]) == set(graph.ids[graph.properties["corrupted"]]) == set(found["reasons"])
    assert np.bincount(list(found["communities"].values())).tolist() == found["sizes"]
    assert np.array(found["connectivity"]) == pytest.approx(np.array([[0.6, 0.1], [0.1, 0.6]]), abs=0.06)
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")

    assert [row["run"] for row in subnom.json("runs", "--graph", name)] == [found["run"]]
    assert "20 of the 100 vertices do not belong" in subnom("runs", found["run"]).stdout
    rows = list(csv.DictReader(io.StringIO(subnom("runs", found["run"], "--format", "csv").stdout)))
    assert len(rows) == 100 and {row["vertex"] for row in rows[:20]} == set(found["outliers"])
    assert ".png or .svg" in subnom("clean", name, "--plot", "run.bmp", expect=2).stderr


def test_those_that_only_make_up_the_fraction_are_told_apart(subnom, store, name, load):
    outliers = load()
    found = subnom.json("clean", name, "--outliers", 0.2)
    assert set(found["outliers"]) - set(found["doubtful"]) == outliers and len(found["doubtful"]) == 8
    assert "8 of the 80 vertices do not belong. 8 more are left out, but may be ordinary." in found["summary"]
    assert [row["doubtful"] for row in show_run(store, found["run"]).rows()[:17]] == [False] * 8 + [
        True
    ] * 8 + [False]
    assert runs(store, name)[0].doubtful == 8
    add_job(store, name, name, "@yearly", outliers=0.2, due_now=True)
    (run,) = run_jobs(store, [name])
    assert (set(run.new_outliers), run.outliers, run.doubtful) == (outliers, 16, 8)
