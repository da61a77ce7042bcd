"""Fixtures: a real Neo4j, the installed command, and the public data sets where they are present."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from subnom_db.cli.main import main
from subnom_db.store.connection import Store
from subnom_db.store.private import java
from subnom_db.store.private.server import PrivateServer

DATA = Path(os.environ.get("SUBNOM_DATA", Path(__file__).parents[2] / "shared" / "data"))
SUBNOM = str(Path(sys.executable).with_name("subnom"))
# The tests' servers live too briefly to repay an optimising compiler or a concurrent collector.
FRUGAL_JAVA = "-XX:TieredStopAtLevel=1 -XX:-UseG1GC -XX:+UseSerialGC -Xms512m"
# Their contents keep changing, and planning statements afresh would take most of their time.
PLAN_ONCE = "dbms.cypher.min_replan_interval=1h\ninternal.cypher.use_parameter_size=false\n"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# The manual compiles most of the loops, while the other worker runs what needs none.
FIRST = ["test_manual.py", "test_private.py", "test_compose.py", "loaders", "reddit", "test_journeys.py"]
# These add constraints or kill the shared server, which then has to plan every statement again.
LAST = ["test_saving.py", "test_own_nodes.py", "test_own_data.py", "test_own_histories.py"]
LAST += ["test_saved_stores.py", "test_jobs.py", "test_crash.py"]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate([*FIRST, None, *LAST])}

    def place(item):
        return places.get(item.path.name, places.get(item.path.parent.name, places[None]))

    items.sort(key=place)


@pytest.fixture(scope="session", autouse=True)
def test_home(tmp_path_factory):
    """Keeps tests away from the user's own data. SUBNOM_TEST_HOME names a home to reuse and leave running."""
    kept = os.environ.get("SUBNOM_TEST_HOME")
    home = Path(kept) if kept else tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE", "SUBNOM_SOURCE_URI"):
            patch.delenv(name, raising=False)
        patch.setenv("SUBNOM_HOME", str(home))
        patch.setenv("_JAVA_OPTIONS", FRUGAL_JAVA)
        usual = java.settings
        patch.setattr(java, "settings", lambda port: usual(port) + PLAN_ONCE)
        yield home
    if not kept:
        PrivateServer(home).stop(patience=0)


@pytest.fixture(scope="session")
def server(test_home):
    """Each worker has one, since a start takes 10 s and warming up takes longer."""
    return PrivateServer(test_home)


@pytest.fixture(scope="session")
def store(server):
    """Give graphs names of their own, and expect others beside them. They last until the module ends."""
    with Store(server.start) as shared:
        yield shared


@pytest.fixture(scope="session")
def empty(store):
    """Call it to leave the database as a new one."""

    def remove_everything():
        with store.session("WRITE") as session:
            session.run("MATCH (n:!SubnomStore) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
            for rule in session.run("SHOW CONSTRAINTS WHERE NOT name STARTS WITH 'subnom_'").value("name"):
                session.run("DROP CONSTRAINT $rule", rule=rule).consume()

    return remove_everything


@pytest.fixture(scope="module")
def empty_store(store, empty):
    """For a module that uses fixed names or the whole database."""
    empty()
    yield store
    empty()


@pytest.fixture
def name():
    return f"g{secrets.token_hex(5)}"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent")
    return DATA


@pytest.fixture(scope="session")
def graspologic():
    """Its dependencies' loops stay in Python, since compiling them would take a minute."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("numba.config.DISABLE_JIT", True)
        return pytest.importorskip("graspologic")


class Command:
    """Runs `subnom` in this process or, given `env`, as the installed command. The manual runs that too."""

    path = SUBNOM

    def __call__(self, *arguments, expect=0, env=None, input=None):
        arguments = list(map(str, arguments))
        if env is None:
            done = CliRunner().invoke(main, arguments, input, catch_exceptions=False)
            assert done.exit_code == expect, done.stderr
        else:
            env = os.environ | {name: str(value) for name, value in env.items()}
            done = subprocess.run(
                [SUBNOM, *arguments], env=env, input=input, capture_output=True, text=True, timeout=600
            )
            assert done.returncode == expect, done.stderr
        assert "Traceback" not in done.stderr and "(unexpected;" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)


@pytest.fixture(scope="session")
def subnom(test_home):
    return Command()
