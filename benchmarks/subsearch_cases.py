"""Corrupted block models with their truth, for the benchmarks and tests of cleaning."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import sbm
from subnom_db.engine.subsearch.blocks import Blocks, simple_links
from subnom_db.loaders.graphs import read_graph
from subnom_db.model.arrays import FloatArray, IntArray, Sparse
from subnom_db.model.cleaning import Cleaning, CleanSettings
from subnom_db.model.reading import ReadOptions

from .harness import DATA


@dataclass(frozen=True)
class Case:
    adjacency: Sparse
    labels: IntArray
    """-1 for an outlier."""
    connectivity: FloatArray

    def given(self, method: str = "default") -> CleanSettings:
        """Settings that hold the true K and γ."""
        return CleanSettings(len(self.connectivity), float((self.labels < 0).mean()), method=method)

    def error(self, estimate: FloatArray, labels: IntArray) -> float:
        """The sum of |Γ − Γ̂| over all K × K entries.

        Each true community is paired with an estimated one by the inliers that they share. If there are
        too few estimated ones, the rest go to the one that holds most of them.
        """
        both = (labels >= 0) & (self.labels >= 0)
        shared = np.zeros((len(self.connectivity), len(estimate)))
        np.add.at(shared, (self.labels[both], labels[both]), 1)
        partners = shared.argmax(axis=1)
        paired, columns = linear_sum_assignment(shared, maximize=True)
        partners[paired] = columns
        return float(np.abs(estimate[np.ix_(partners, partners)] - self.connectivity).sum())

    def error_of(self, found: Cleaning) -> float:
        return self.error(found.connectivity, found.labels)

    def error_of_labels(self, labels: IntArray) -> float:
        blocks = Blocks.of(simple_links(self.adjacency), np.maximum(labels, 0), labels >= 0)
        return self.error(blocks.connectivity, np.where(blocks.kept, blocks.labels, -1))

    def oracle_error(self) -> float:
        """Of an estimate that knows the inliers and their communities."""
        return self.error_of_labels(self.labels)


def make_case(
    seed: int,
    fraction: float,
    kind: str = "beta",
    strength: float = 1.0,
    sizes: tuple[int, ...] = (100, 100),
    within: float = 0.65,
    between: float = 0.35,
) -> Case:
    connectivity = np.where(np.eye(len(sizes)), within, between)
    clean = draw(sbm(sizes, connectivity), seed=seed)
    drawn = corrupt(clean, fraction, kind, strength=strength, seed=seed)
    return Case(drawn.graph.adjacency, np.where(drawn.outliers, -1, drawn.labels), connectivity)


def jazz() -> Sparse:
    return read_graph(DATA / "graphs" / "jazz.net", ReadOptions()).graph.adjacency


def polblogs() -> tuple[Sparse, IntArray]:
    """The largest component, and each blog's party."""
    graph = read_graph(DATA / "graphs" / "polblogs.gml", ReadOptions()).graph
    components = sparse.csgraph.connected_components(graph.adjacency, directed=False)[1]
    largest = graph.induced(np.flatnonzero(components == np.bincount(components).argmax()))
    return largest.adjacency, np.unique(largest.properties["value"], return_inverse=True)[1]


def with_spam(adjacency: Sparse, count: int, links: int, clique: bool = False, seed: int = 0) -> Sparse:
    """With `count` more vertices at the end, each linked to about `links` of the others at random."""
    size = adjacency.shape[0]
    spam = sparse.csr_array(np.random.default_rng(seed).random((count, size)) < links / size)
    among = sparse.csr_array(np.full((count, count), clique))
    return sparse.block_array([[adjacency, None], [spam, among]], format="csr")


def share_right(labels: IntArray, truth: IntArray) -> float:
    """Of the kept vertices, with communities paired one to one."""
    kept = labels >= 0
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth[kept], labels[kept]), 1)
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum() / kept.sum())
