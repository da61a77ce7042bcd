"""Many reviewers on one running service, for the benchmark and for the tests."""

import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import httpx

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.store.connection import Store

CLIENTS = 20
_QUERY_SHARE = 0.25
_SHARED_QUERIES = 3


@dataclass
class Outcome:
    """What the service told its clients."""

    queries: list[str] = field(default_factory=list)
    verdicts: list[tuple[str, str, str, str]] = field(default_factory=list)
    """Query, id, reviewer and answer."""
    errors: list[httpx.Response] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def lost(self, store: Store) -> int:
        """Queries and verdicts that are not stored exactly once, and rankings that are out of date."""
        stored, stale = Counter(), 0
        for query in {verdict[0] for verdict in self.verdicts}:
            stored.update(
                (query, each.id, each.reviewer, each.answer) for each in review.verdicts(store, query)
            )
            written = [row.block for row in catalog.show(store, query, top=10).nominations]
            stale += written != [place.name for place in review.review(store, query, top=10).top]
        missing = len(set(self.queries) - {query.id for query in catalog.queries(store)})
        told = Counter(self.verdicts)
        return missing + stale + (told - stored).total() + (stored - told).total()


def client(url: str, token: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {token}"}
    # The address is plain HTTP, and loading certificates takes longer than a query.
    return httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False, verify=False)


def mixed_load(
    store: Store, url: str, graph: str, meanwhile: Callable[[Outcome], None], clients: int = CLIENTS
) -> Outcome:
    """Until `meanwhile` returns, each client runs queries, and answers questions on the newest few."""
    examples = [row.block for row in catalog.blocks(store, f"{graph}:left")]
    secrets = [tokens.add_token(store, f"reviewer {number}", same_person=True) for number in range(clients)]
    outcome, done = Outcome(), Event()

    def send(http: httpx.Client, method: str, path: str, body: Any = None) -> Any:
        while True:
            start = time.perf_counter()
            response = http.request(method, path, json=body)
            outcome.seconds.append(time.perf_counter() - start)
            if response.is_success:
                return response.json()
            outcome.errors.append(response)
            if response.status_code != 503:
                response.raise_for_status()
            time.sleep(1)

    def work(number: int) -> None:
        rng = random.Random(number)
        with client(url, secrets[number]) as http:
            while not done.is_set():
                if not outcome.queries or rng.random() < _QUERY_SHARE:
                    body = {"examples": [rng.choice(examples)], "scope": f"{graph}:right"}
                    run = send(http, "POST", "/api/queries?wait=60", body)
                    while run["status"] in ("queued", "running"):
                        run = send(http, "GET", f"/api/runs/{run['id']}?wait=60")
                    outcome.queries.append(run["result"]["query"]["id"])
                    continue
                query = rng.choice(outcome.queries[-_SHARED_QUERIES:])
                if question := send(http, "GET", f"/api/queries/{query}/next")["question"]:
                    answer, name = rng.choice(["yes", "no", "unsure"]), f"{rng.getrandbits(64):x}"
                    body = {"vertex": question["vertex"], "answer": answer, "id": name}
                    send(http, "POST", f"/api/queries/{query}/verdicts", body)
                    outcome.verdicts.append((query, name, f"reviewer {number}", answer))

    with ThreadPoolExecutor(clients) as pool:
        working = [pool.submit(work, number) for number in range(clients)]
        try:
            meanwhile(outcome)
        finally:
            done.set()
        for each in working:
            each.result()
    return outcome
