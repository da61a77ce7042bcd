"""Cleaning: real, sparse, weighted and directed graphs."""

from collections.abc import Callable, Iterator
from functools import partial

import igraph
import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score

from subnom_db.engine.subsearch.clean import clean_adjacency, clean_graph
from subnom_db.engine.subsearch.links import LabelledLinks
from subnom_db.model.arrays import BoolArray, IntArray, Sparse
from subnom_db.model.graph import Graph

from . import subsearch_cases as cases
from .harness import DATA, Table
from .subsearch_planting import (
    FILES,
    copurchases,
    cora_outliers,
    f1,
    real_graph,
    shop,
    with_rings,
    with_spammers,
)

# The method was developed on seeds below 5,000.
_SEEDS = range(5_000, 5_020)
_RING_SIZES = (10, 30, 70, 100)
PLANTINGS: dict[str, Callable[..., tuple[Graph, BoolArray]]] = {
    "3 cliques of 10": partial(with_rings, count=3, size=10),
    "3 rings of 20, 60% linked": partial(with_rings, count=3, size=20, density=0.6),
    "3 rings of 15 new vertices, 3 outside links each": partial(
        with_rings, count=3, size=15, density=0.9, cover=3
    ),
    "30 new spammers of 50 links": partial(with_spammers, count=30, links=50),
    "30 new spammers of 15 links": partial(with_spammers, count=30, links=15),
    "30 old vertices given 50 random links": partial(with_spammers, count=30, links=50, hijacked=True),
}


def run() -> Iterator[Table]:
    if DATA.is_dir():
        yield _planted()
        yield _dense()
        yield _untouched()
    yield _sparse()
    yield _weighted()


def _planted() -> Table:
    cora = real_graph("cora")
    rows = [["cora", "its own 7 cliques", *measure(cora, cora_outliers(cora))]]
    for name in ("email", "amazon", "polblogs", "arenas"):
        graph = real_graph(name)
        for planting, plant in PLANTINGS.items():
            draws = [measure(*plant(graph, seed=seed)) for seed in _SEEDS[:3]]
            rows.append([name, planting, *np.mean(draws, axis=0).tolist()])
    rows.append(["a simulated shop", "20 buyers of 12 goods", *measure(*shop(_SEEDS[0]))])
    return Table(
        "Planted rings and spammers",
        "No options, mean of 3 draws. The target is an F1 of 0.9, and average precision (AP) no lower than "
        "the best of degree, triangles and core number. The method was developed on these graphs and kinds "
        "of planting, with other seeds.",
        ["Graph", "Planted", "F1", "AP", "Best simple AP"],
        rows,
    )


def _dense() -> Table:
    graphs = {
        name: real_graph(name)
        for name in ("email", "polblogs", "bnu1", "ds01876", "larva sides", "yeast", "school")
    }
    rows = []
    for name, graph in (graphs | {"made-up co-purchases": copurchases(_SEEDS[0])}).items():
        row = [
            name,
            graph.n_vertices,
            round(LabelledLinks.plain(graph.adjacency).matrix.nnz / graph.n_vertices),
        ]
        for size in _RING_SIZES:
            count = int(np.clip(graph.n_vertices // (5 * size), 1, 5))
            planted, truth = with_rings(graph, count, size, 0.9, seed=_SEEDS[0] + size)
            row.append(f1(clean_graph(planted).is_outlier, truth))
        rows.append(row)
    return Table(
        "Rings of 10 to 100 in dense graphs",
        "F1 with no options, one draw each. Up to five rings, each with 90% of its pairs linked, are planted "
        "among a fifth of the vertices or fewer, or else one is. The target is 0.9. The method was developed "
        "on these graphs, with other seeds.",
        ["Graph", "Vertices", "Mean degree", *(f"Rings of {size}" for size in _RING_SIZES)],
        rows,
    )


def measure(graph: Graph, truth: BoolArray) -> list[float]:
    found, links = clean_graph(graph), LabelledLinks.plain(graph.adjacency).matrix
    cores = igraph.Graph(graph.n_vertices, np.transpose(sparse.triu(links).nonzero())).coreness()
    simple = links.sum(axis=1), (links @ links * links).sum(axis=1), cores
    own, *others = (float(average_precision_score(truth, scores)) for scores in (found.scores, *simple))
    return [f1(found.is_outlier, truth), own, max(others)]


def _untouched() -> Table:
    rows = []
    for name in list(FILES)[1:]:
        found = clean_graph(real_graph(name))
        counts = len(found.outliers), len(found.groups), int(found.is_unplaced.sum())
        rows.append([name, len(found.labels), found.fit, len(found.sizes), *counts])
    return Table(
        "Untouched graphs",
        "No options.",
        ["Graph", "Vertices", "Fit", "K", "Outliers", "Groups", "Unplaced"],
        rows,
    )


def _sparse() -> Table:
    rows = []
    for shape in ((1_000, 2, 4, 2), (2_000, 2, 4, 1.5), (2_000, 2, 5, 2), (3_000, 3, 5, 2), (2_000, 4, 8, 2)):
        found = [clean_adjacency(cases.sparse_case(seed, *shape).adjacency) for seed in _SEEDS]
        right = np.mean([len(each.sizes) == shape[1] for each in found])
        rows.append([*shape, f"{right:.0%}", f"{max(each.is_outlier.mean() for each in found):.2%}"])
    return Table(
        "Sparse block models with no outliers",
        "No options, 20 draws. Communities can be detected once the strength is above 1. The targets are "
        "K right in 90% of draws, and at most 0.5% flagged.",
        ["Vertices", "K", "Mean degree", "Strength", "K right", "Most flagged in any draw"],
        rows,
    )


def _weighted() -> Table:
    makers: dict[str, Callable[[int], tuple[Sparse, IntArray]]] = {
        "Correlations: 4 communities of 45, and 20 of noise": cases.correlations,
        "The same, with loadings from 0.4 to 1.2": partial(cases.correlations, spread=0.4),
        "Only direction tells 3 communities apart": cases.told_by_direction,
        "Only counts tell 3 communities apart": cases.told_by_counts,
    }
    rows = []
    for name, make in makers.items():
        measures = []
        for matrix, labels in map(make, _SEEDS[:10]):
            found, inliers = clean_adjacency(matrix), labels >= 0
            right = cases.share_right(found.labels[inliers], labels[inliers])
            measures.append(
                [len(found.sizes) == labels.max() + 1, right, (found.is_outlier != inliers).mean()]
            )
        rows.append([name, *(f"{share:.1%}" for share in np.mean(measures, axis=0))])
    return Table(
        "Weights and direction",
        "No options, 10 draws.",
        ["Graph", "K right", "Inliers in the right community", "Flags right"],
        rows,
    )
