"""Graphs with known cases of seven forms, and the measure of how many others one of them finds."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from subnom_db.api.loading.files import read_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.types import Types

from .harness import DATA

CASES = DATA / "cases"
TYPOLOGIES = ("cycle", "bipartite", "scatter_gather", "fan_out", "gather_scatter", "stack", "fan_in")
DAY = 86_400


@dataclass(frozen=True)
class Labelled:
    graph: Graph
    cases: dict[str, list[Subgraph]]
    """By typology, each with its edges."""

    def measured(self, typology):
        """The cases of five accounts or more, smallest first."""
        return sorted(
            (case for case in self.cases[typology] if len(accounts(case)) >= 5), key=lambda c: c.size
        )

    def examples(self, typology, count=4):
        """Spread over the sizes."""
        cases = self.measured(typology)
        return [cases[place] for place in np.linspace(0, len(cases) - 1, count).round().astype(int)]

    def found(self, typology, examples, results):
        """The share of the other cases that one of twice as many results meets, at a Jaccard index of 0.5."""
        others = [
            accounts(case) for case in self.measured(typology) if all(case is not each for each in examples)
        ]
        rows = [accounts(Subgraph(self.graph, members)) for members in results[: 2 * len(others)]]
        return float(np.mean([any(is_same(case, row) for row in rows) for case in others]))


def accounts(case):
    types = case.host.vertex_types
    return set((case.members[types.having("Account")[case.members]] if types else case.members).tolist())


def is_same(first, second):
    return 2 * len(first & second) >= len(first | second)


@cache
def laundering():
    """AMLGentex's transfers, with its own cases."""
    graph = read_graph(CASES / "laundering/transfers.csv", directed=True).graph
    keys = zip(graph.ids[graph.sources], graph.ids[graph.targets], graph.weights, graph.times, strict=True)
    edge_of, cases = {key: edge for edge, key in enumerate(keys)}, {name: [] for name in TYPOLOGIES}
    for (_, typology), rows in pl.read_csv(CASES / "laundering/truth.csv").group_by(
        "case", "typology", maintain_order=True
    ):
        edges = [edge_of[str(row[2]), str(row[3]), row[4], row[5]] for row in rows.rows()]
        cases[typology].append(Subgraph.of_edges(graph, np.array(edges)))
    return Labelled(graph, cases)


@cache
def directory():
    """An Active Directory, with a route to Domain Admins for each user who has one."""
    graph = read_graph(CASES / "directory/edges.csv", nodes=CASES / "directory/nodes.csv").graph
    edge_of = {
        pair: edge
        for edge, pair in enumerate(zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True))
    }
    paths = [path.split() for path in pl.read_csv(CASES / "directory/truth.csv")["path"]]
    return graph, {
        path[0]: Subgraph.of_edges(graph, np.array([edge_of[pair] for pair in pairwise(path)]))
        for path in paths
    }


def payments(seed, size=2_500, count=14_000, days=120):
    """Accounts of very unequal activity. A third of the payments recur, and a tenth come in honest fans."""
    rng = np.random.default_rng([seed, 0])
    activity = rng.pareto(1.8, size) + 0.3

    def drawn(number):
        return rng.choice(size, number, p=activity / activity.sum())

    single, regular, fans = count * 17 // 30, count // 15, count // 60
    rounds = np.arange(5)[:, None]
    centres, leaves, outward = drawn(fans).repeat(6), drawn(6 * fans), rng.random(fans).repeat(6) < 0.5
    sources = np.r_[drawn(single), np.tile(drawn(regular), 5), np.where(outward, centres, leaves)]
    targets = np.r_[drawn(single), np.tile(drawn(regular), 5), np.where(outward, leaves, centres)]
    times = np.r_[
        rng.uniform(0, days, single),
        ((rng.random(regular) + rounds) * days / 5).ravel(),
        rng.uniform(0, days * 0.7, fans).repeat(6) + rng.uniform(0, days * 0.3, 6 * fans),
    ]
    kept = np.flatnonzero(sources != targets)
    amounts = rng.lognormal(5, 1, len(kept)).round(2)
    return _graph(size, sources[kept], targets[kept], amounts, (1.7e9 + times[kept] * DAY).round())


@cache
def bitcoin():
    graph = read_graph(CASES / "bitcoin_otc.csv", directed=True, weight="rating").graph
    return _graph(graph.n_vertices, graph.sources, graph.targets, graph.weights, graph.times)


def planted(background, seed, each=12, typologies=TYPOLOGIES):
    """Cases among the background's own vertices, with amounts drawn from its own.

    Each typology has its own pace, and in some of them each hop passes on most of the amount before.
    """
    rng = np.random.default_rng([seed, 1])
    degrees = np.bincount(np.r_[background.sources, background.targets], minlength=background.n_vertices)
    chances = np.sqrt(degrees) / np.sqrt(degrees).sum()
    first, last = np.quantile(background.times, [0.05, 0.85])
    columns = [(background.sources, background.targets, background.weights, background.times)]
    owners = [np.full(background.n_edges, -1)]
    for typology in typologies:
        pace, passes_on = DAY * rng.uniform(0.3, 1.5), rng.random() < 0.3 and background.weights.min() > 0
        for _ in range(each):
            size = int(rng.integers(4, 13))
            sources, targets, turns = _form(typology, size, rng)
            members = rng.choice(len(degrees), size, replace=False, p=chances)
            offsets = np.empty(len(turns))
            offsets[np.argsort(turns + rng.random(len(turns)))] = rng.exponential(
                pace * size / len(turns), len(turns)
            ).cumsum()
            amounts = rng.choice(background.weights, len(turns))
            if passes_on and typology == "cycle":
                amounts = (amounts[0] * rng.uniform(0.9, 0.99, size).cumprod()).round(2)
            columns.append(
                (members[sources], members[targets], amounts, (rng.uniform(first, last) + offsets).round())
            )
            owners.append(np.full(len(turns), len(owners) - 1))
    # Neither the order of the edges nor the ids of the vertices tell the cases from the rest.
    order, owner = rng.permutation(sum(map(len, owners))), np.concatenate(owners)
    graph = _graph(len(degrees), *(np.concatenate(column)[order] for column in zip(*columns, strict=True)))
    cases = [
        Subgraph.of_edges(graph, np.flatnonzero(owner[order] == number)) for number in range(len(owners) - 1)
    ]
    return Labelled(graph, {name: cases[n * each : (n + 1) * each] for n, name in enumerate(typologies)})


def _form(typology, size, rng):
    """The sources and targets among `size` accounts, and the turn of each hop."""
    if typology == "cycle":
        return np.arange(size), np.roll(np.arange(size), -1), np.arange(size)
    few = 1 + size // 8
    layers = {
        "fan_out": [1, size - 1],
        "fan_in": [size - 1, 1],
        "bipartite": [size // 2, size - size // 2],
        "scatter_gather": [few, size - few - 1, 1],
        "gather_scatter": [(size - few) // 2, few, size - few - (size - few) // 2],
        "stack": [size // 3, size // 3, size - 2 * (size // 3)],
    }[typology]
    starts, hops = np.cumsum([0, *layers]), []
    for turn, (ours, theirs) in enumerate(pairwise(layers)):
        joined = rng.random((ours, theirs)) < (0.5 if typology == "stack" else 0.85)
        joined[np.arange(max(ours, theirs)) % ours, np.arange(max(ours, theirs)) % theirs] = True
        hops += [
            (starts[turn] + source, starts[turn + 1] + target, turn) for source, target in np.argwhere(joined)
        ]
    return np.array(hops).T


def with_transaction_nodes(labelled):
    """The same, as (:Account)-[:SENT]->(:Transaction {amount, time})-[:TO]->(:Account)."""
    plain = labelled.graph
    size, count = plain.n_vertices, plain.n_edges
    middles, blank = size + np.arange(count), np.full(size, np.nan)
    graph = Graph(
        object_array([*plain.ids, *(f"t{number}" for number in range(count))]),
        np.r_[plain.sources, middles],
        np.r_[middles, plain.targets],
        np.ones(2 * count),
        directed=True,
        properties={"amount": np.r_[blank, plain.weights], "time": np.r_[blank, plain.times]},
        vertex_types=Types(np.repeat([0, 1], [size, count]), (("Account",), ("Transaction",))),
        edge_types=Types(np.repeat([0, 1], count), (("SENT",), ("TO",))),
    )
    cases = {
        typology: [Subgraph.of_edges(graph, np.r_[case.edges, case.edges + count]) for case in cases]
        for typology, cases in labelled.cases.items()
    }
    return Labelled(graph, cases)


def as_vertices(case):
    return replace(case, edges=None)


def _graph(size, sources, targets, amounts, times):
    ids = object_array([f"a{number}" for number in range(size)])
    return Graph(ids, sources, targets, amounts, True, edge_properties={"time": times}, time_name="time")


def users_with_routes(result):
    """The vertices of the directory at which some row's route to Domain Admins starts."""
    routes = [row.links for row in result if row.links and "n0" in row.members]
    return {
        start
        for links in routes
        for start in {each["source"] for each in links} - {each["target"] for each in links}
    }
