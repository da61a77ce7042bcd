"""A real service on a port of its own, over the tests' Neo4j."""

import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import pytest

from benchmarks.service_load import client
from subnom_db.api.jobs import clean
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.reddit import load as reddit_load
from subnom_db.api.upkeep import tokens
from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted
from subnom_db.service import server
from subnom_db.service.settings import ServiceSettings


@dataclass
class Service:
    url: str
    token: str
    http: httpx.Client

    def get(self, path, **parameters):
        return self._json(self.http.get(path, params=parameters))

    def post(self, path, **body):
        return self._json(self.http.post(path, json=body, params={"wait": 60}))

    def query(self, graph, **settings):
        body = {"examples": [f"{graph}:left/region_03"], "scope": f"{graph}:right"} | settings
        return self.post("/api/queries", **body)["result"]["query"]["id"]

    @staticmethod
    def _json(response):
        assert response.is_success, response.text
        return response.json() if response.content else None


@pytest.fixture(scope="session")
def start_service(store):
    @contextmanager
    def start(database=store, **chosen):
        settings = ServiceSettings("operator", **chosen)
        listener = server.listen("127.0.0.1", 0)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = server.make_server(database, settings)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            with client(url, settings.token) as http:
                yield Service(url, settings.token, http)
        finally:
            running.should_exit = True
            thread.join()

    return start


@pytest.fixture(scope="module")
def service(start_service):
    with start_service() as running:
        yield running


@pytest.fixture
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False, verify=False, timeout=60) as http:
        yield http


@pytest.fixture
def reviewer(store, service, name):
    """The service as one reviewer, called `name`, sees it."""
    token = tokens.add_token(store, name)
    with client(service.url, token) as http:
        yield Service(service.url, token, http)


def _new_name(kind):
    return f"{kind}{secrets.token_hex(4)}"


@pytest.fixture(scope="module")
def brain(store):
    return save_graph(store, _new_name("brain"), *mirrored_brain(6)).name


@pytest.fixture(scope="module")
def reddit(store, tmp_path_factory):
    name = _new_name("reddit")
    dumps = write_invented_dumps(tmp_path_factory.mktemp("dumps"))
    reddit_load.load_reddit(store, name, dumps, period="month", native=False)
    return name


@pytest.fixture(scope="module")
def corrupted(store):
    """A stored graph's name, and its true outliers."""
    made = corrupt(draw(planted([50, 50], 0.65, 0.2)), 0.1)
    return save_graph(store, _new_name("corrupted"), made.graph).name, set(made.graph.ids[made.outliers])


@pytest.fixture(scope="module")
def cleaning(store, corrupted):
    return clean.clean(store, corrupted[0], communities=2, starts=1).id
