"""Fits the prior weights of `expand`'s kinds of evidence: `python -m benchmarks.refit_expansion`.

It prints the means to put in `subnom_db/engine/expand/weighing.py`, which minimise the misses on each tuning
graph as a multiple of the best baseline's. Then comes the `Boundary` of `boundary.py`, which minimises the
squared error of the probabilities under the weights now in place.
"""

from collections.abc import Callable

import numpy as np

from subnom_db.engine.expand.boundary import Boundary, membership
from subnom_db.engine.expand.expand import score_vertices
from subnom_db.engine.expand.region import region_around
from subnom_db.engine.expand.weighing import PRIOR, Folds, edge_evidence
from subnom_db.engine.settings import DeltaSettings

from .expansion_cases import TUNING, Baselines, found_share, known_groups

QUERIES, SEED = {"email": 144, "amazon": 200, "polblogs": 20, "larva": 34}, 100


def tuning_queries(name: str) -> tuple[list[tuple[np.ndarray, np.ndarray, int]], float]:
    """For each query: the evidence, which vertices belong, and how many. Then the best baseline's misses."""
    known, found, shares = known_groups(name), [], []
    baselines = Baselines(known.graph)
    for group, members in known.queries(QUERIES[name], SEED):
        region = region_around(known.graph, members, 0)[0]
        evidence = edge_evidence(region, Folds.of(members, members[:0]))
        others = ~np.isin(region.vertices, members)
        terms = np.array(
            [evidence[kind][others, 0] if kind in evidence else 0 * others[others] for kind in PRIOR]
        )
        found.append((terms, np.isin(region.vertices[others], group), len(group) - len(members)))
        shares.append([found_share(order, group, members) for order in baselines.orders(members)])
    return found, 1 - np.mean(shares, axis=0).max()


def misses(weights: np.ndarray, queries: list[tuple[np.ndarray, np.ndarray, int]]) -> float:
    shares = [
        belongs[np.argsort(-weights @ terms)[:count]].sum() / count for terms, belongs, count in queries
    ]
    return 1 - float(np.mean(shares))


def search(loss: Callable[[np.ndarray], float], start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Along one coordinate at a time."""
    best = loss(start), start.tolist()
    for scale in 2, 1, 1, 0.5:
        for step in np.diag(scale * steps):
            best = min(best, *((loss(near), near.tolist()) for near in (best[1] + step, best[1] - step)))
    return np.round(best[1], 2)


def fit_boundary() -> Boundary:
    cases = []
    for name in TUNING:
        known = known_groups(name)
        for group, members in known.queries(30, SEED):
            found = score_vertices(known.graph, Folds.of(members, members[:0]), DeltaSettings())
            order = np.argsort(-found.scores)
            order = order[~np.isin(order, members)]
            cases.append((found.scores[order], found.tested, np.isin(order, group)))

    def loss(numbers: np.ndarray) -> float:
        none, prior = np.zeros(0), Boundary(*numbers)
        errors = [
            ((membership(s, drawn, none, none, prior) - y) ** 2).sum() / y.sum() for s, drawn, y in cases
        ]
        return float(np.mean(np.log1p(errors)))

    return Boundary(*search(loss, np.array(Boundary()), np.array([0.3, 0.4, 0.5, 0.5, 0.5])).tolist())


def fit_weights() -> dict[str, float]:
    sets = [tuning_queries(name) for name in TUNING]

    def loss(weights: np.ndarray) -> float:
        ratios = np.array([misses(weights, queries) / best for queries, best in sets])
        # Falling behind a baseline on any graph costs more than a gain on another earns.
        return float(ratios.sum() + 4 * np.maximum(ratios - 0.97, 0).sum())

    return dict(zip(PRIOR, search(loss, *np.array(list(PRIOR.values())).T).tolist(), strict=True))


if __name__ == "__main__":
    print(fit_weights(), fit_boundary(), sep="\n")
