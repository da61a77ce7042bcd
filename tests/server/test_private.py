"""One private server through its life. A start takes seconds, so the steps share one."""

import os
import signal
import socket
import stat
import subprocess
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.upkeep.check import check
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import DatabaseError
from subnom_db.store.connection import Store
from subnom_db.store.private.idle import stop_when_idle
from subnom_db.store.private.server import PrivateServer
from subnom_db.store.schema import SCHEMA_VERSION


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    private = PrivateServer(tmp_path_factory.mktemp("a home with spaces"))
    yield private
    private.stop(patience=0)


@pytest.fixture
def own(server):
    with Store(server.start) as store:
        yield store


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.csv"
    ends = np.random.default_rng(0).integers(0, 5_000, (60_000, 2))
    np.savetxt(path, ends, fmt="%d", delimiter=",", header="source,target", comments="")
    return path


def run(store, text):
    with store.session("WRITE") as session:
        return session.run(text).value()


def start_replacing(subnom, server, store, path):
    """A `load --replace` that has begun to write edges."""
    before = run(store, "MATCH ()-[e:SUBNOM_EDGE]->() RETURN count(e)")
    # A shell that runs the tests in the background ignores SIGINT, and children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    load = subprocess.Popen(
        [subnom.path, "load", "graph", "g", path, "--replace", "--directed"],
        env=os.environ | {"SUBNOM_HOME": str(server.home)},
        stderr=subprocess.PIPE,
        text=True,
    )
    while run(store, "MATCH ()-[e:SUBNOM_EDGE]->() RETURN count(e)") == before:
        assert load.poll() is None, load.stderr.read()
        time.sleep(0.02)
    return load


def test_two_commands_start_one_private_server(subnom, server):
    env = os.environ | {"SUBNOM_HOME": str(server.home)}
    starts = [subprocess.Popen([subnom.path, "graphs"], env=env) for _ in range(2)]
    assert [start.wait() for start in starts] == [0, 0]
    (process,) = [p for p in psutil.process_iter() if server._is_server(p)]
    listening = [c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening in (["127.0.0.1"], ["::ffff:127.0.0.1"])
    assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    assert server.endpoint().password not in " ".join(process.cmdline())
    assert subnom.json("db", "status", env=env)["pid"] == process.pid


@pytest.mark.parametrize("interruption", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_replace_leaves_the_old_graph(subnom, server, own, large_file, interruption):
    old = save_graph(own, "g", *mirrored_brain(3), replace=True)
    load = start_replacing(subnom, server, own, large_file)
    load.send_signal(interruption)
    said = load.communicate()[1].splitlines()
    assert interruption == signal.SIGKILL or (load.returncode, said[-1]) == (1, "Interrupted.")
    assert catalog.graphs(own) == [old]
    save_graph(own, "g", *mirrored_brain(3), replace=True)
    assert run(own, "MATCH (v:SubnomVertex) RETURN count(v)") == [old.vertices]
    assert check(own) == []


def test_a_server_killed_in_a_load_comes_back(subnom, server, own, large_file):
    old = save_graph(own, "g", *mirrored_brain(3), replace=True)
    load = start_replacing(subnom, server, own, large_file)
    server.process().kill()
    load.communicate()
    (graph,) = catalog.graphs(own)
    assert (graph.vertices == 5_000) if load.returncode == 0 else (graph == old)
    assert check(own) == []


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more(server, own):
    old = save_graph(own, "g", *mirrored_brain(3), replace=True)
    server.process().rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    with pytest.raises(DatabaseError, match="disk may be full"):
        save_graph(own, "g", *mirrored_brain(4), replace=True)
    assert catalog.graphs(own) == [old]
    assert save_graph(own, "g", *mirrored_brain(4), replace=True).vertices > old.vertices
    assert check(own) == []


def test_a_restart_with_a_stale_pid_file_and_a_taken_port(subnom, server, own):
    before, uri = catalog.graphs(own), server.endpoint().uri
    subnom("db", "stop", env={"SUBNOM_HOME": server.home})
    # After a reboot the recorded pid can be another program's.
    (server.folder / "server.pid").write_text(str(os.getpid()))
    assert not subnom.json("db", "status", env={"SUBNOM_HOME": server.home})["running"]
    with socket.create_server(("127.0.0.1", int(uri.rpartition(":")[2]))):
        assert server.start().uri != uri
    assert catalog.graphs(own) == before


def test_a_server_that_stalls_is_waited_for(server, monkeypatch):
    monkeypatch.setattr("subnom_db.store.driver._CONNECT_SECONDS", 0.25)
    with Store(lambda: replace(server.start(), home=None)) as external:
        before = catalog.graphs(external)
        external.close()
        server.process().suspend()
        threading.Timer(1.5, server.process().resume).start()
        assert catalog.graphs(external) == before


def test_check_finds_damage(subnom, server, own):
    save_graph(own, "damaged", *mirrored_brain(3))
    run(own, "MATCH (v:SubnomVertex {graph: 'damaged'}) WITH v LIMIT 1 DETACH DELETE v")
    report = subnom("db", "check", env={"SUBNOM_HOME": server.home}, expect=1).stdout
    assert "Graph damaged should have" in report and "is not linked" in report
    dropping.drop(own, "damaged")


def test_a_newer_format_is_refused_untouched(subnom, server, own):
    save_graph(own, "kept", *mirrored_brain(3))
    run(own, f"MATCH (s:SubnomStore) SET s.version = {SCHEMA_VERSION + 1}, s.rules = []")
    before = run(own, "MATCH (n) RETURN properties(n)")
    assert "newer" in subnom("drop", "kept", env={"SUBNOM_HOME": server.home}, expect=1).stderr
    assert run(own, "MATCH (n) RETURN properties(n)") == before
    run(own, f"MATCH (s:SubnomStore) SET s.version = {SCHEMA_VERSION}")


def test_the_server_stops_once_its_last_client_has_gone(server, own):
    catalog.graphs(own)
    pid = server.process().pid
    assert any(str(pid) in p.info["cmdline"] for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"])
    watcher = threading.Thread(target=stop_when_idle, args=(server, pid, 0.2))
    watcher.start()
    watcher.join(1)
    assert server.process() is not None
    own.close()
    watcher.join(60)
    assert server.process() is None and not watcher.is_alive()
