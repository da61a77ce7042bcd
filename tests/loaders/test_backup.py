import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean
from subnom_db.api.jobs.runner import add_job, jobs
from subnom_db.api.loading.files import load_graph
from subnom_db.api.loading.refresh import refresh
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate, rerun
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.review.verdicts import verdict, verdicts
from subnom_db.api.upkeep.backup import backup, restore
from subnom_db.api.upkeep.check import check
from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.address import Address
from subnom_db.model.errors import ConflictError, DatabaseError, InputError
from subnom_db.store import backup as reading
from subnom_db.store.connection import Transaction
from subnom_db.store.models import list_models, save_model


@pytest.fixture
def own(store, empty):
    """A backup takes the whole database."""
    empty()
    yield store
    empty()


def run(store, text):
    with store.session("WRITE") as session:
        return session.run(text).values()


def contents(store):
    """Every node and relationship, without internal ids."""
    nodes = {
        key: repr((sorted(labels), sorted(item for item in properties.items() if item[0] != "heartbeat")))
        for key, labels, properties in run(store, "MATCH (n) RETURN elementId(n), labels(n), properties(n)")
    }
    links = run(store, "MATCH (a)-[r]->(b) RETURN elementId(a), elementId(b), type(r), properties(r)")
    ends = [(hash(nodes[a]), hash(nodes[b]), kind, repr(sorted(row.items()))) for a, b, kind, row in links]
    return Counter(nodes.values()), Counter(ends)


def reviewed_brain(store, name="brain"):
    save_graph(store, name, *mirrored_brain(regions=3))
    result = nominate(store, f"{name}:left/region_01", f"{name}:right")
    verdict(store, result.id, result.nominations[0].block, "no", reviewer="r", note="=x\n'é'")
    return result.id


def test_everything_comes_back(own, empty, tmp_path):
    query = reviewed_brain(own)
    clean(own, "brain:left", communities=2, outliers=0.1, starts=1)
    add_job(own, "nightly", "brain", "0 3 * * *")
    save_model(own, "model", "test", b"\x00\xff")
    load_reddit(own, "reddit", write_invented_dumps(tmp_path), period="month", subreddits="teatalk")
    before, ranking = contents(own), catalog.show(own, query)

    saved = backup(own, path := tmp_path / "all.subnom")
    assert (saved.graphs, saved.queries, saved.verdicts, saved.models, saved.jobs) == (2, 1, 1, 1, 1)
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(ConflictError, match="replace"):
        backup(own, path)
    empty()
    assert restore(own, path) == saved
    assert contents(own) == before
    assert catalog.show(own, query) == ranking and [job.name for job in jobs(own)] == ["nightly"]
    assert list_models(own)[0].created.endswith("Z")
    assert check(own) == []

    restore(own, path, replace=True, discard_verdicts=True)
    assert contents(own) == before


def test_between_a_private_and_an_external_server(own, empty, subnom, tmp_path):
    query = reviewed_brain(own)
    before = catalog.show(own, query), verdicts(own, query)
    run(own, "CREATE (:Mine {secret: 'not for backups'})")
    external = {"NEO4J_URI": own.endpoint.uri, "NEO4J_PASSWORD": own.endpoint.password}
    subnom("db", "backup", path := tmp_path / "b.subnom", env=external)
    assert b"not for backups" not in zstandard.open(path).read()
    empty()
    assert "1 graph, 1 query, 1 verdict" in subnom("db", "restore", path).stderr
    assert (catalog.show(own, query), verdicts(own, query)) == before


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=4),
        min_size=9,
        max_size=9,
        unique=True,
    ),
    st.data(),
)
def test_rankings_are_the_same_after_a_restore(own, empty, tmp_path, ids, data):
    edges = data.draw(
        st.lists(st.tuples(st.sampled_from(ids), st.sampled_from(ids)), min_size=5, max_size=25)
    )
    empty()
    load_graph(own, "g", edges, nodes={"id": ids, "part": ids[:3] * 3}, levels=["part"])
    before = nominate(own, str(Address("g", path=(ids[0],))), "g")
    backup(own, tmp_path / "b", replace=True)
    empty()
    restore(own, tmp_path / "b")
    assert catalog.show(own, before.id) == before
    again = rerun(own, before.id)
    assert [(n.block, n.delta) for n in again.nominations] == [(n.block, n.delta) for n in before.nominations]


def test_replace_is_asked_for_and_rolls_a_graph_back(own, tmp_path):
    query = reviewed_brain(own)
    load_graph(own, "swapped", [("a", "b")])
    backup(own, path := tmp_path / "b")
    then = contents(own)
    verdict(own, query, "brain:right/region_02", "yes", reviewer="later")
    load_graph(own, "swapped", [("c", "d")], replace=True)
    load_graph(own, "newer", [("e", "f")])
    run(own, "MATCH (v:SubnomVertex {graph: 'brain'}) WITH v LIMIT 1 SET v.x = -1")
    now = contents(own)
    with pytest.raises(ConflictError, match=r"graph 'brain'.*replace"):
        restore(own, path)
    with pytest.raises(ConflictError, match="discard_verdicts"):
        restore(own, path, replace=True)
    assert contents(own) == now
    restore(own, path, replace=True, discard_verdicts=True)
    dropping.drop(own, "newer")
    assert contents(own) == then


def test_a_refresh_is_backed_up_and_can_be_rolled_back(own, tmp_path):
    load_graph(own, "g", {"source": list("abc"), "target": list("bcd")})
    verdict(own, nominate(own, {"a"}, "g", vertices=True).id, "d", "no")
    versions = {tmp_path / "old": contents(own)}
    backup(own, tmp_path / "old")
    assert refresh(own, "g", {"source": list("abe"), "target": list("cca")}).verdicts_gone == 1
    versions[tmp_path / "new"] = contents(own)
    backup(own, tmp_path / "new")
    for path, expected in versions.items():
        restore(own, path, replace=True, discard_verdicts=True)
        assert contents(own) == expected and check(own) == []


def test_a_damaged_backup_changes_nothing(own, empty, tmp_path):
    reviewed_brain(own)
    backup(own, path := tmp_path / "b")
    data = path.read_bytes()
    empty()
    nothing = contents(own)
    flipped = data[:-3] + bytes([data[-3] ^ 1]) + data[-2:]
    for damaged in (b"", b"source,target\n", data[: len(data) // 2], data[:-20], flipped):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="Nothing was restored"):
            restore(own, path)
        assert contents(own) == nothing


@pytest.mark.parametrize("over_itself", [False, True])
def test_failing_each_write_of_a_restore_leaves_the_old_state(own, tmp_path, monkeypatch, over_itself):
    load_graph(own, "g", [("a", "b")])
    backup(own, path := tmp_path / "b")
    if not over_itself:
        load_graph(own, "g", [("c", "d")], replace=True)
    before, real_run = contents(own), Transaction.run
    for failing in range(100):
        steps = iter(range(100))

        def fail_once(transaction, name, /, failing=failing, steps=steps, **parameters):
            rows = real_run(transaction, name, **parameters)
            if name.startswith("backup/") and next(steps) == failing:
                raise DatabaseError("injected")
            return rows

        monkeypatch.setattr(Transaction, "run", fail_once)
        try:
            restore(own, path, replace=True)
            break
        except DatabaseError:
            assert contents(own) == before
    assert failing > 8 and list(catalog.graph(own, "g").ids) == ["a", "b"]


def test_a_killed_restore_shows_nothing_and_can_be_repeated(own, empty, tmp_path):
    reviewed_brain(own)
    backup(own, path := tmp_path / "b")
    before = contents(own)
    empty()
    killed_before_publishing = (
        "import os, sys, subnom_db, subnom_db.store.restore as restore\n"
        "restore._Restore.publish = lambda *_: os.kill(os.getpid(), 9)\n"
        "subnom_db.connect(home=sys.argv[1]).restore(sys.argv[2])"
    )
    done = subprocess.run([sys.executable, "-c", killed_before_publishing, own.endpoint.home, path])
    assert done.returncode == -signal.SIGKILL
    assert catalog.graphs(own) == catalog.queries(own) == check(own) == []
    restore(own, path)
    assert contents(own) == before


def test_a_graph_replaced_during_a_backup_is_saved_whole(own, empty, tmp_path, monkeypatch):
    load_graph(own, "g", [("a", "b")])
    real_links = reading.content_links

    def replace_first(store, parts):
        monkeypatch.undo()
        load_graph(own, "g", [("c", "d"), ("d", "e")], replace=True)
        return real_links(store, parts)

    monkeypatch.setattr(reading, "content_links", replace_first)
    backup(own, tmp_path / "b")
    latest = contents(own)
    empty()
    restore(own, tmp_path / "b")
    assert contents(own) == latest


def test_a_backup_taken_during_review_is_consistent(own, empty, tmp_path):
    query = reviewed_brain(own)

    def review():
        for number in range(10):
            verdict(own, query, f"brain:right/region_0{1 + number % 3}", "yes", reviewer=f"r{number}")

    (reviewer := threading.Thread(target=review)).start()
    saved = backup(own, tmp_path / "b")
    reviewer.join()
    empty()
    restore(own, tmp_path / "b")
    assert len(verdicts(own, query)) == saved.verdicts and check(own) == []
