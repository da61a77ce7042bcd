"""Corrupted block models with their truth, for the benchmarks and tests of cleaning."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import sbm
from subnom_db.engine.subsearch.blocks import BlockAssignment
from subnom_db.engine.subsearch.links import LabelledLinks
from subnom_db.engine.subsearch.mixture import Mixture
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
        blocks = BlockAssignment.of(LabelledLinks.plain(self.adjacency), np.maximum(labels, 0), labels >= 0)
        return self.error(blocks.connectivity, np.where(blocks.kept, blocks.labels, -1))

    def oracle_error(self) -> float:
        """Of an estimate that knows the inliers and their communities."""
        return self.error_of_labels(self.labels)

    def propagation_error(self, outliers_alike: bool) -> float | None:
        """Of belief propagation and EM, started from the truth. None if that is sure of every label.

        Outliers are one more block if they are alike, and are otherwise known and left out.
        """
        count = len(self.connectivity)
        start = np.where(self.labels < 0, count if outliers_alike else -1, self.labels)
        model = Mixture.of(LabelledLinks.plain(self.adjacency), start, corrected=False).fitted()
        estimate = (model.counts[1] / model.possible_links)[:count, :count]
        return float(np.abs(estimate - self.connectivity).sum()) if model.label_error > 0.002 else None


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


def correlations(
    seed: int, sizes: tuple[int, ...] = (45,) * 4, noise: int = 20, length: int = 300, spread: float = 0.0
) -> tuple[Sparse, IntArray]:
    """Of time series that share a signal within each community, and of `noise` that share none (-1)."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.r_[np.repeat(np.arange(len(sizes)), sizes), np.full(noise, -1)])
    loadings = rng.uniform(0.8 - spread, 0.8 + spread, len(labels)) * (labels >= 0)
    signals = rng.standard_normal((len(sizes), length))[labels] * loadings[:, None]
    return sparse.csr_array(np.corrcoef(signals + rng.standard_normal(signals.shape))), labels


def told_by_direction(seed: int, size: int = 600, degree: float = 20) -> tuple[Sparse, IntArray]:
    """Any two vertices are linked alike, but arcs mostly go round three communities one way."""
    rng = np.random.default_rng(seed)
    labels, pairs = rng.integers(3, size=size), np.triu(rng.random((size, size)) < degree / size, 1)
    forward = rng.random((size, size)) < np.array([0.5, 0.9, 0.1])[(labels - labels[:, None]) % 3]
    return sparse.csr_array(1.0 * (pairs & forward) + (pairs & ~forward).T), labels


def told_by_counts(seed: int, size: int = 600, degree: float = 20) -> tuple[Sparse, IntArray]:
    """Any two vertices are linked alike, but links within three communities have higher counts."""
    rng = np.random.default_rng(seed)
    labels, pairs = rng.integers(3, size=size), np.triu(rng.random((size, size)) < degree / size, 1)
    counts = pairs * (1 + rng.poisson(np.where(labels == labels[:, None], 4, 1)))
    return sparse.csr_array(counts + counts.T), labels


def sparse_case(seed: int, size: int, count: int, degree: float, strength: float) -> Case:
    """With no outliers. Communities can be detected once `strength` is above 1 (Kesten and Stigum)."""
    gap = np.sqrt(strength * degree)
    within, between = (degree + (count - 1) * gap) / size, (degree - gap) / size
    return make_case(seed, 0, sizes=(size // count,) * count, within=within, between=between)
