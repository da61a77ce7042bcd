"""A made-up bank for the demo and for tests: people, accounts and devices, with laundering rings and decoys.

Nothing in the graph says which is which. A laundering ring passes a large amount on within days, less a cut
at each account. Each kind of honest ring is like that in all ways but one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.arrays import object_array
from ...model.graph import Graph, Subgraph
from ...model.types import Types

_DAYS = 180
_RINGS = {
    "known": [5],
    "laundering": [3, 4, 5, 6, 8, 10],
    "backwards in time": [5, 6],
    "over months": [4, 5],
    "unrelated amounts": [3, 5, 7],
}
"""The sizes of the rings of each kind."""


class _Edge(NamedTuple):
    source: str
    kind: str
    target: str
    amount: float = 1
    day: float = np.nan


class Bank(NamedTuple):
    graph: Graph
    rings: dict[str, list[Subgraph]]
    """By kind, each with its payments. The first is the "known" case, and the others like it "laundering"."""


def labelled_bank(people: int = 600, *, seed: int = 0) -> Bank:
    """Each person owns an account and uses a device. Accounts make payments, with amounts and days."""
    rng = np.random.default_rng(seed)
    edges: list[_Edge] = []
    for person in range(people):
        # A fifth share a device with the person before, as households do.
        device = person - (person % 10 in (1, 6))
        edges += [_Edge(f"p{person}", "OWNS", f"a{person}"), _Edge(f"p{person}", "USES", f"d{device}")]
    for source, target in rng.integers(people, size=(4 * people, 2)).tolist():
        if source != target:
            edges.append(_Edge(f"a{source}", "PAID", f"a{target}", _ordinary(rng), int(rng.integers(_DAYS))))
    accounts, places = iter(rng.permutation(people).tolist()), {}
    for kind, sizes in _RINGS.items():
        places[kind] = [
            len(edges) + sum(sizes[:number]) + np.arange(size) for number, size in enumerate(sizes)
        ]
        for size in sizes:
            edges += _ring([f"a{next(accounts)}" for _ in range(size)], kind, rng)
    order = rng.permutation(len(edges))
    graph, new_place = _graph([edges[place] for place in order]), np.argsort(order)
    return Bank(
        graph, {kind: [Subgraph.of_edges(graph, new_place[ring]) for ring in places[kind]] for kind in places}
    )


def bank(people: int = 600, *, seed: int = 0) -> Graph:
    """The graph of `labelled_bank` alone."""
    return labelled_bank(people, seed=seed).graph


def known_case(people: int = 600, *, seed: int = 0) -> Graph:
    """The five payments of one of that bank's laundering rings, as a graph of their own."""
    case = labelled_bank(people, seed=seed).rings["known"][0].graph
    return replace(case, edge_properties=dict(case.edge_properties), properties={})


def _ring(accounts: list[str], kind: str, rng: np.random.Generator) -> list[_Edge]:
    size = len(accounts)
    days = np.cumsum(rng.integers(25, 35, size) if kind == "over months" else rng.integers(1, 4, size))
    days += rng.integers(_DAYS - days[-1])
    amounts = rng.uniform(2_000, 9_000) * rng.uniform(0.94, 0.99, size).cumprod()
    return [
        _Edge(
            source, "PAID", target, _ordinary(rng) if kind == "unrelated amounts" else round(amount, 2), day
        )
        for source, target, amount, day in zip(
            accounts,
            accounts[1:] + accounts[:1],
            amounts.tolist(),
            days[:: -1 if kind == "backwards in time" else 1].tolist(),
            strict=True,
        )
    ]


def _ordinary(rng: np.random.Generator) -> float:
    return round(rng.lognormal(6.5, 1.4), 2)


def _graph(edges: list[_Edge]) -> Graph:
    sources, kinds, targets, amounts, days = zip(*edges, strict=True)
    ids, ends = np.unique([sources, targets], return_inverse=True)
    labels = {"p": "Person", "a": "Account", "d": "Device"}
    return Graph(
        object_array(ids.tolist()),
        ends.reshape(2, -1)[0],
        ends.reshape(2, -1)[1],
        np.array(amounts, dtype=np.float64),
        directed=True,
        edge_properties={"day": np.array(days, dtype=np.float64)},
        vertex_types=Types.of([labels[each[0]]] for each in ids),
        edge_types=Types.of([kind] for kind in kinds),
        time_name="day",
        weight_name="amount",
    )
