"""The service under load, and what HTTP adds to a query."""

import time
from collections.abc import Iterator
from statistics import median, quantiles

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.files import load_connectome
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.upkeep import tokens
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.store.connection import Store
from subnom_db.store.private.server import PrivateServer

from .harness import DATA, Table, scratch_home, seconds, service
from .service_load import CLIENTS, Outcome, client, mixed_load

LOAD_SECONDS = 60
KILL_AFTER_SECONDS = 25
ROUNDS = 40


def run() -> Iterator[Table]:
    with scratch_home() as home, Store() as store:
        save_graph(store, "made-up", *mirrored_brain())
        graphs = ["made-up"]
        if (scans := DATA / "connectomes" / "bnu1").is_dir():
            load_connectome(
                store, "bnu", scans / "subjA_scan1_edges.csv", nodes=scans / "subjA_scan1_nodes.csv"
            )
            graphs.append("bnu")
        with service() as url:
            yield _under_load(store, url, PrivateServer(home), graphs[-1])
            yield _overhead(store, url, graphs)
        PrivateServer(home).stop(patience=0)


def _under_load(store: Store, url: str, server: PrivateServer, graph: str) -> Table:
    pauses = []

    def kill_database_midway(outcome: Outcome) -> None:
        end = time.monotonic() + LOAD_SECONDS
        time.sleep(KILL_AFTER_SECONDS)
        server.process().kill()
        killed = time.monotonic()
        time.sleep(1)
        answered = len(outcome.verdicts)
        while len(outcome.verdicts) == answered and time.monotonic() < killed + 300:
            time.sleep(0.05)
        pauses.append(time.monotonic() - killed)
        time.sleep(max(0, end - time.monotonic()))

    outcome = mixed_load(store, url, graph, kill_database_midway)
    return Table(
        f"{CLIENTS} clients for {LOAD_SECONDS} s, with a database restart",
        f"Each client has its own token and never pauses. A quarter of its steps run a query on `{graph}`;"
        f" the rest fetch and answer a question on one of the newest three. After {KILL_AFTER_SECONDS} s "
        "the private Neo4j is killed, and only the service starts it again. Lost counts queries and "
        "verdicts that were acknowledged but are not stored exactly once, and stored rankings that do not"
        " follow from their verdicts.",
        [
            "Queries",
            "Verdicts",
            "Errors",
            "Lost",
            "Median request (ms)",
            "95th percentile (ms)",
            "Back after (s)",
        ],
        [
            [
                len(outcome.queries),
                len(outcome.verdicts),
                len(outcome.errors),
                outcome.lost(store),
                1000 * median(outcome.seconds),
                1000 * quantiles(outcome.seconds, n=20)[-1],
                pauses[0],
            ]
        ],
    )


def _overhead(store: Store, url: str, graphs: list[str]) -> Table:
    rows = []
    with client(url, tokens.add_token(store, "timer", same_person=True)) as http:
        for graph in graphs:
            examples, scope = [row.block for row in catalog.blocks(store, f"{graph}:left")], f"{graph}:right"

            def one_round(example: str, scope: str = scope) -> tuple[float, float, float]:
                body = {"examples": [example], "scope": scope}
                return (
                    seconds(lambda: nominate(store, example, scope)),
                    seconds(lambda: http.post("/api/queries", json=body).json()["result"]["query"]),
                    seconds(lambda: http.get("/health").raise_for_status()),
                )

            one_round(examples[0])
            times = [one_round(examples[number % len(examples)]) for number in range(ROUNDS)]
            python, over_http, bare = (1000 * median(column) for column in zip(*times, strict=True))
            rows.append([graph, python, over_http, bare, (over_http - bare) / python])
    return Table(
        "A query over HTTP",
        f"Medians of {ROUNDS} rounds, each of one left region against the right hemisphere: `nominate` in "
        "Python, the same through `POST /api/queries` with a reviewer's own token, and `GET /health` as "
        "the bare round trip. The ratio is (HTTP − bare) / Python; the target is at most 1.2.",
        ["Graph", "Python (ms)", "HTTP (ms)", "Bare round trip (ms)", "Ratio"],
        rows,
    )
