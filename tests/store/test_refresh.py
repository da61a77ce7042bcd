"""A refresh gives what a new load would, and queries and verdicts follow."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.catalog.writing import export
from subnom_db.api.jobs.clean import clean
from subnom_db.api.jobs.runner import add_job, remove_job, run_jobs
from subnom_db.api.loading.behind import is_behind
from subnom_db.api.loading.files import load_graph, read_graph
from subnom_db.api.loading.partition import partition
from subnom_db.api.loading.refresh import refresh
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import expand, nominate, rerun
from subnom_db.api.query.recording import show
from subnom_db.api.review.again import rerun_reviewed
from subnom_db.api.review.verdicts import next_question, verdict, verdicts
from subnom_db.api.sources.outliers import cleaned_sources
from subnom_db.engine.simulate.bank import bank
from subnom_db.model.arrays import object_array
from subnom_db.model.difference import difference
from subnom_db.model.errors import DatabaseError, InputError
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types
from subnom_db.store.blocks import read_blocks
from subnom_db.store.connection import Store, Transaction
from subnom_db.store.graphs import find_graph

EDGES = st.lists(
    st.tuples(
        st.sampled_from("abcd"),
        st.sampled_from("abcd"),
        st.sampled_from([1.0, -1.0, 2.0]),
        st.sampled_from("XY"),
        st.sampled_from([None, "", "note"]),
        st.sampled_from([0, -1, -2, 2**60, 2**60 + 1]),
    ),
    min_size=1,
    max_size=8,
)


def graph_of(edges, directed):
    sources, targets, weights, kinds, notes, codes = zip(*edges, strict=True)
    ids = list(dict.fromkeys(sources + targets))
    ends = (np.array([ids.index(each) for each in side]) for side in (sources, targets))
    columns = {"note": object_array(notes), "code": np.array(codes)}
    types = Types.of([kind] for kind in kinds)
    return Graph(object_array(ids), *ends, np.array(weights), directed, {}, columns, edge_types=types)


@given(EDGES, EDGES, EDGES, st.booleans(), st.booleans())
def test_the_difference_is_that_of_the_edges_as_multisets(shared, before, after, directed, appended):
    def bag(edges):
        return Counter((*(edge[:2] if directed else sorted(edge[:2])), *edge[2:]) for edge in edges)

    old, new = shared + before, shared + before[:-2] + after if appended else after + shared[::-1]
    with patch("subnom_db.model.difference._CHUNK", 2):
        change = difference(graph_of(old, directed), graph_of(new, directed))
    assert change.edges_added == (bag(new) - bag(old)).total()
    assert change.edges_removed == (bag(old) - bag(new)).total()
    cleared, written = bag(old[i] for i in change.cleared), bag(new[i] for i in change.written)
    assert bag(old) - cleared + written == bag(new)


class Files:
    """Teams of six, each a ring with a chord of its own, in two offices."""

    def __init__(self, folder):
        self.edges, self.nodes = folder / "edges.csv", folder / "nodes.csv"
        self.people = {
            f"{team}{i}": ["north" if team < "c" else "south", team, i] for team in "abcd" for i in range(6)
        }
        self.ties = [(f"{team}{i}", f"{team}{(i + 1) % 6}", 1) for team in "abcd" for i in range(6)]
        self.ties += [(f"{team}0", f"{team}{2 + place % 2}", 2) for place, team in enumerate("abcd")]
        self.save()

    def save(self, without=()):
        ties = [tie for tie in self.ties if not {*tie[:2]} & {*without}]
        people = [(who, *row) for who, row in self.people.items() if who not in without]
        for path, head, rows in [
            (self.edges, "source,target,weight", ties),
            (self.nodes, "id,office,team,age", people),
        ]:
            path.write_text("\n".join([head, *(",".join(map(str, row)) for row in rows)]))

    def load(self, store, name):
        return load_graph(store, name, self.edges, nodes=self.nodes, levels=["office", "team"])

    def change(self):
        self.people = {"e0": ["west", "e", 9], "e1": ["west", "e", 9], **self.people}
        self.people["a1"][2], self.people["b5"][1] = 50, "a"
        self.ties[0] = ("a1", "a0", 7)
        self.ties += [("e0", "e1", 1), ("a1", "a2", 1)]
        self.save(without=["a4", *(f"d{i}" for i in range(6))])


NATIVE_OR_PACKED = pytest.mark.parametrize("files", ["native", "packed"], indirect=True)


@pytest.fixture
def files(store, name, tmp_path, request, monkeypatch):
    if getattr(request, "param", None) == "packed":
        monkeypatch.setattr("subnom_db.store.native.MAX_NATIVE_SIZE", 0)
    files = Files(tmp_path)
    files.load(store, name)
    return files


def stored(cypher, name):
    """The native form of a graph and its given blocks."""
    rows = cypher(
        """MATCH (graph:SubnomGraph {name: $name})
        MATCH (v:SubnomVertex {_part: graph.key})
        RETURN v {.*, _part: 0, graph: 0}, [(v)-[e:SUBNOM_EDGE]-(w) | [w.id, e.weight]],
          [(v)-[:SUBNOM_IN]->()-[:SUBNOM_PART_OF*0..]->(b {_part: graph.key})
            | b {.*, _part: 0, key: 0, address: 0}]""",
        name=name,
    )
    return {
        v["id"]: (v, sorted(edges), sorted(blocks, key=lambda b: b["level"])) for v, edges, blocks in rows
    }


def ranking(store, name):
    return [
        (row.block.partition(":")[2], row.delta) for row in nominate(store, f"{name}:north/a", name, level=2)
    ]


def test_a_refresh_gives_what_a_new_load_would(store, cypher, name, files):
    first = stored(cypher, name)
    ranking(store, name)
    files.change()
    assert "is behind its source" in nominate(store, f"{name}:north/a", f"{name}:south").query.notes[-1]
    planned = refresh(store, name, dry_run=True)
    assert stored(cypher, name) == first and refresh(store, name) == planned
    assert str(planned).endswith(
        "2 vertices added, 7 vertices removed, 2 vertices changed, 3 edges added, 10 edges removed "
        "and 1 vertex in another block."
    )
    loaded = files.load(store, name + "new")
    assert find_graph(store, name).fingerprint == loaded.fingerprint and not is_behind(store, name)
    assert stored(cypher, name) == stored(cypher, name + "new")
    assert ranking(store, name) == ranking(store, name + "new")

    Files(files.edges.parent)
    refresh(store, name)
    assert stored(cypher, name) == first


def test_an_unchanged_source_writes_nothing(store, name, files, monkeypatch):
    os.utime(files.edges, (0, 0))
    monkeypatch.setattr(store, "transact", None)
    assert not is_behind(store, name) and not refresh(store, name).changed


def test_a_source_that_is_gone_or_unreadable_changes_nothing(store, name, files):
    before = find_graph(store, name)
    files.edges.write_text("source,target,weight\na0,a1,heavy\n")
    with pytest.raises(InputError, match="heavy"):
        refresh(store, name)
    files.edges.unlink()
    with pytest.raises(InputError, match="which is gone"):
        refresh(store, name)
    assert find_graph(store, name) == before and not is_behind(store, name)
    files.edges = files.edges.with_name("today.csv")
    files.change()
    assert refresh(store, name, files.edges).changed and not refresh(store, name).changed


@NATIVE_OR_PACKED
def test_verdicts_hierarchies_and_runs_follow_their_vertices(store, name, files):
    partition(store, name, "found", "leiden")
    run = clean(store, name, communities=2, outliers=0.2, starts=1)
    blocks = nominate(store, f"{name}:north/b", name, level=2).id
    vertices = nominate(store, {"c0", "c1", "d1"}, name, vertices=True).id
    for query, subject in [(blocks, f"{name}:south/d"), (blocks, "a1"), (blocks, "a4"), (vertices, "a4")]:
        verdict(store, query, subject, "no")
    before = [[(row.block, row.vertex, row.rank) for row in show(store, each)] for each in (blocks, vertices)]
    estimated = {row.block: set(row.members) for row in catalog.blocks(store, f"{name}@found", members=True)}

    files.change()
    assert refresh(store, name).verdicts_gone == 3
    assert [[each.gone for each in verdicts(store, q)] for q in (blocks, vertices)] == [
        [True, False, True],
        [True],
    ]
    assert [
        [(row.block, row.vertex, row.rank) for row in show(store, q)] for q in (blocks, vertices)
    ] == before
    now = set(catalog.graph(store, name).ids)
    assert {row.block: set(row.members) for row in catalog.blocks(store, f"{name}@found", members=True)} == {
        block: members & now for block, members in estimated.items() if members & now
    }
    kept = cleaned_sources(store, [name], run.id)[0][name].blocks("given", [()])[0]
    assert set(kept.ids) == now - set(run.outliers)
    for query in (blocks, vertices):
        assert next_question(store, query).vertex in now
        assert all(set(row.members) <= now for row in rerun_reviewed(store, query))
    assert [each.vertex for each in verdicts(store, rerun_reviewed(store, blocks).id)] == ["a1"]

    Files(files.edges.parent)
    refresh(store, name)
    assert [each.gone for each in verdicts(store, blocks)] == [True, False, False]
    assert len(rerun(store, blocks)) == 3
    found = catalog.blocks(store, f"{name}@found", members=True)
    assert {row.block: set(row.members) for row in found} == estimated


def test_a_half_written_file_stops_a_job_and_shrinks_nothing_for_good(store, name, files):
    group = expand(store, {"a0", "a1", "d0"}, name)
    paths = nominate(store, {"a0", "a1", "a2"}, name, exact=True)
    add_job(store, name, query=group.id, refresh=True)
    files.save(without=[who for who in files.people if who[0] != "a"])
    (run,) = run_jobs(store, [name], even_if_early=True)
    assert run.status == "failed" and "would remove most" in run.message
    assert find_graph(store, name).vertices == 24

    refresh(store, name)
    assert show(store, group.id).query.examples[0].vertex_ids == ("a0", "a1")
    emptied = [row for row in show(store, paths.id) if not row.members]
    assert emptied and not any(row.exact for row in emptied) and "3 vertices" in emptied[0].differences[0]

    files.save()
    refresh(store, name)
    assert show(store, group.id).query.examples == group.query.examples
    assert [(row.members, row.exact) for row in show(store, paths.id)] == [
        (row.members, True) for row in paths
    ]
    remove_job(store, name)


def test_a_match_keeps_its_own_edges_while_they_move(store, name):
    def payments(*rows):
        return dict(zip(("source", "target", "weight", "time"), zip(*rows, strict=True), strict=True))

    def edges(row):
        return sorted(catalog.graph(store, name).weights[list(row.edges)].tolist())

    ring = [("a", "b", 10, 1), ("b", "c", 20, 2), ("c", "a", 30, 3)]
    others = [("x", "y", 11, 1), ("y", "z", 21, 2), ("z", "x", 31, 3), ("z", "w", 5, 9)]
    load_graph(store, name, payments(*others, *ring), directed=True)
    result = nominate(store, {"x", "y", "z"}, name)
    assert edges(result[0]) == [10, 20, 30]
    for rows, weights in ((ring[::2] + others, [10, 30]), (others[:3] + ring[::-1], [10, 20, 30])):
        refresh(store, name, payments(*rows))
        row = show(store, result.id)[0]
        assert edges(row) == weights and row.exact == (len(weights) == 3)


def test_a_file_that_grows_while_it_is_read_is_refused(store, name, files, monkeypatch):
    def interrupted(*arguments, **options):
        reading = read_graph(*arguments, **options)
        files.save()
        return reading

    files.save(without=["d4"])
    monkeypatch.setattr("subnom_db.api.loading.refresh.read_graph", interrupted)
    with pytest.raises(InputError, match="changed while they were read"):
        refresh(store, name)


def test_a_graph_refreshed_from_its_own_export_keeps_its_times(store, name, tmp_path):
    save_graph(store, name, bank())
    edges, nodes = export(catalog.graph(store, name), tmp_path / "bank.csv")
    changes = refresh(store, name, edges, nodes=nodes)
    assert catalog.graph(store, name).time_name == "day" and not changes.edges_added


def test_an_id_that_comes_to_clash_renames_no_vertex(store, name, tmp_path):
    path = tmp_path / "bought.csv"
    path.write_text("user_id,item_id\n1,101\n2,101\n2,102\n")
    load_graph(store, name, path)
    before = set(catalog.graph(store, name).ids)
    path.write_text(path.read_text() + "2,1\n")
    changes = refresh(store, name)
    assert (changes.vertices_added, changes.vertices_removed) == (1, 0) and before < set(
        catalog.graph(store, name).ids
    )


def test_a_block_that_is_read_during_a_refresh_is_of_one_version(store, name, files, monkeypatch):
    catalog.graph(store, name)

    def after_a_refresh(*arguments, **options):
        monkeypatch.undo()
        files.change()
        refresh(store, name)
        return read_blocks(*arguments, **options)

    monkeypatch.setattr("subnom_db.api.sources.graph.read_blocks", after_a_refresh)
    assert catalog.graph(store, f"{name}:south").ids.tolist() == [f"c{i}" for i in range(6)]


def test_failing_each_statement_leaves_the_old_version(store, cypher, name, files, monkeypatch):
    query = nominate(store, f"{name}:north/b", name, level=2).id
    verdict(store, query, "a4", "yes")
    before = stored(cypher, name), find_graph(store, name), verdicts(store, query)
    files.change()
    run = Transaction.run
    for failing in range(100):
        left = iter(range(failing))

        def fail(self, *arguments, left=left, **parameters):
            rows = run(self, *arguments, **parameters)
            if next(left, None) is None:
                raise DatabaseError("injected")
            return rows

        with monkeypatch.context() as broken, suppress(DatabaseError):
            broken.setattr(Transaction, "run", fail)
            refresh(store, name)
            break
        assert (stored(cypher, name), find_graph(store, name), verdicts(store, query)) == before
    assert 10 < failing < 99 and [each.gone for each in verdicts(store, query)] == [True]


@NATIVE_OR_PACKED
def test_verdicts_that_arrive_during_a_refresh_are_kept_and_marked(store, cypher, name, files, monkeypatch):
    query = nominate(store, f"{name}:north/b", name, level=2).id
    next_question(store, query)
    files.change()
    run, arriving = Transaction.run, []

    def judge(vertex):
        with Store(lambda: store.endpoint) as other:
            verdict(other, query, vertex, "yes", reviewer=vertex)

    def interrupt(self, statement, **parameters):
        if statement == "refresh/bury_vertices" and not arriving:
            arriving.extend(pool.submit(judge, vertex) for vertex in ("a4", "a1"))
            wait(arriving, timeout=1)
        return run(self, statement, **parameters)

    monkeypatch.setattr(Transaction, "run", interrupt)
    with ThreadPoolExecutor(2) as pool:
        refresh(store, name)
    assert [each.exception() for each in arriving] == [None, None]
    assert {each.vertex: each.gone for each in verdicts(store, query)} == {"a4": True, "a1": False}
    about = "MATCH (v:SubnomVerdict {query: $query})-[:SUBNOM_ABOUT]->(n) RETURN v.vertex, n.id"
    assert sorted(cypher(about, query=query)) == [("a1", "a1"), ("a4", "a4")]
