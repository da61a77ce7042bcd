"""Picking and comparing in the browser, on a small graph and on a large one."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
from starlette.testclient import TestClient

from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.sources.cache import forget
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types
from subnom_db.service.app import create_app
from subnom_db.service.settings import ServiceSettings
from subnom_db.store.connection import Store

from .harness import Table, scratch_home

SIZES = (10_000, 1_000_000)
ROUNDS = 5


def run() -> Iterator[Table]:
    with scratch_home(), Store() as store:
        columns = [_steps(store, save_graph(store, f"g{size}", made_up(size)).name) for size in SIZES]
    yield Table(
        "What each step costs the service",
        "A typed graph with two edges a vertex, captions, and a hub that touches a twentieth of the "
        "vertices. Milliseconds of the service's processor time, without Neo4j's: the median of "
        f"{ROUNDS} requests, but for the first search, which fetches and indexes the graph. The browser "
        "draws at most 300 vertices whatever the size.",
        ["Step", *(f"{size:,} vertices" for size in SIZES)],
        [[step, *(column[step] for column in columns)] for step in columns[0]],
    )


def made_up(size: int) -> Graph:
    random = np.random.default_rng(0)
    sources, targets = np.repeat(np.arange(size), 2), random.integers(size, size=2 * size)
    targets[::40] = 0
    kinds = Types(random.integers(4, size=size), (("Account",), ("Address",), ("Person",), ("Phone",)))
    return Graph(
        object_array([f"v{number}" for number in range(size)]),
        sources,
        targets,
        np.ones(2 * size),
        directed=True,
        properties={"name": object_array([f"Name {number:x}" for number in random.permutation(size)])},
        vertex_types=kinds,
        caption_name="name",
    )


def _steps(store: Store, graph: str) -> dict[str, float]:
    settings = ServiceSettings("timer")
    http = TestClient(
        create_app(store, settings), "http://localhost", headers={"Authorization": f"Bearer {settings.token}"}
    )

    def page(path: str, rounds: int = ROUNDS, **parameters: str) -> float:
        return _milliseconds(lambda: http.get(path, params=parameters).raise_for_status(), rounds)

    def walk(vertex: str) -> list[str]:
        found = http.post("/api/neighbourhood", json={"graph": graph, "around": vertex}).json()
        return [each["id"] for each in found["vertices"]]

    page("/explore", 1, address=graph, text="name")
    forget()
    steps = {
        "First search": page("/explore", 1, address=graph, text="name"),
        "Search for one letter": page("/explore", address=graph, text="n"),
        "Search for a name": page("/explore", address=graph, text="name 1f4"),
        "A vertex's neighbours": _milliseconds(lambda: walk("v77"), ROUNDS),
        "The hub's neighbours": _milliseconds(lambda: walk("v0"), ROUNDS),
    }
    result = nominate(store, walk("v77"), graph, top=10)
    query, block = f"/queries/{result.id}", str(result[0].block)
    return steps | {
        "The ranking": page(query),
        "A small picture in it": page(f"{query}/candidate.svg", block=block),
        "Side by side": page(f"{query}/compare", block=block),
        "A review question": page(f"{query}/review"),
    }


def _milliseconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return 1000 * (time.process_time() - start)

    return median(once() for _ in range(rounds))
