"""What a verdict costs."""

import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.review import verdicts as api
from subnom_db.engine.review.simulate import SimulatedReviewer
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.store.connection import Store

from .harness import SUBNOM, Table, command_cost, scratch_home

ROUNDS, QUESTIONS, WARM_UP = 5, 32, 8
BARE = "CREATE (:Scratch {number: $number})"


def run() -> Iterator[Table]:
    with scratch_home(), Store() as store:
        yield from measure(store, "brain")


def measure(store: Store, name: str) -> Iterator[Table]:
    for regions in (35, 100):
        save_graph(store, f"{name}{regions}", *mirrored_brain(regions))

    def query(regions: int, **settings: object) -> str:
        return nominate(store, f"{name}{regions}:left/region_03", f"{name}{regions}:right", **settings).id

    cases: dict[str, Callable[[], str]] = {
        "35 blocks": lambda: query(35, delta="size"),
        "100 blocks": lambda: query(100, delta="size"),
        "Vertices": lambda: query(35, vertices=True),
    }
    for _ in range(WARM_UP):
        _sitting(store, cases["35 blocks"]())
    rows = []
    for case, new_query in cases.items():
        times = [each for _ in range(ROUNDS) for each in _sitting(store, new_query())]
        bare, together, second = (1000 * median(column) for column in zip(*times, strict=True))
        rows.append([case, bare, together, together / bare, (together + second) / bare])
    yield Table(
        "A verdict and the next question",
        f"Medians over {ROUNDS} new queries of {QUESTIONS} questions each, on a warm private server. Each "
        f"verdict alternates with a bare transaction, `{BARE}` through the driver's "
        "`execute_write`. `verdict` returns the next question; the last column adds a separate "
        "`next_question` call. The target is at most 5 times.",
        ["Query", "Bare write, ms", "Verdict and question, ms", "Ratio", "Ratio with two calls"],
        rows,
    )

    query_id = cases["35 blocks"]()
    vertex = _next_vertex(store, query_id)
    commands = [
        [sys.executable, "-c", "import neo4j, numpy, scipy.sparse"],
        [SUBNOM, "verdict", query_id, vertex, "no"],
    ]
    runs = [[command_cost(*command)[0] for command in commands] for _ in range(5)]
    imports, command = map(median, zip(*runs, strict=True))
    yield Table(
        "The command",
        "Median of 5 runs, from start to exit. The target is at most 2 times.",
        ["`import neo4j, numpy, scipy.sparse`, s", "`subnom verdict`, s", "Ratio"],
        [[imports, command, command / imports]],
    )


def _sitting(store: Store, query: str) -> list[tuple[float, float, float]]:
    """For each question, the seconds for a bare write, the verdict, and a separate call for the question."""
    reviewer, vertex, times = SimulatedReviewer([], gamma=0.3), _next_vertex(store, query), []
    for number in range(QUESTIONS):
        start = time.perf_counter()
        with store.session("WRITE") as session:
            session.execute_write(lambda transaction, n: transaction.run(BARE, number=n).consume(), number)
        written = time.perf_counter()
        api.verdict(store, query, vertex, reviewer(vertex))
        recorded = time.perf_counter()
        vertex = _next_vertex(store, query)
        times.append((written - start, recorded - written, time.perf_counter() - recorded))
    return times


def _next_vertex(store: Store, query: str) -> str:
    question = api.next_question(store, query)
    assert question is not None
    return question.vertex
