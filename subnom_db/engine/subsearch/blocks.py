"""A block model fitted to the kept vertices of a graph, and how well each vertex agrees with it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse

# Half an edge of prior keeps every fitted chance strictly between 0 and 1.
_PRIOR = 0.5
_DISPERSION_VARIANCE = 0.3


def simple_links(adjacency: Sparse) -> Sparse:
    """The symmetric 0/1 matrix with no diagonal that links two vertices if any edge joins them."""
    present = sparse.csr_array(adjacency) != 0
    upper = sparse.triu(present + present.T, k=1, format="csr")
    return sparse.csr_array(upper + upper.T, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Blocks:
    """One state of the search. Outliers have a label too: the community that they are measured against."""

    links: Sparse
    labels: IntArray
    kept: BoolArray
    corrected: bool
    """Whether each vertex has its own propensity θ, as in Karrer and Newman (2011)."""
    suspects: BoolArray
    """Members of groups that were set aside whole. Their links to each other count against them."""

    @classmethod
    def of(cls, links: Sparse, labels: IntArray, kept: BoolArray, corrected: bool = False) -> "Blocks":
        return cls(links, labels, kept, corrected, np.zeros(len(kept), dtype=bool)).moved(labels, kept)

    def moved(self, labels: IntArray, kept: BoolArray, suspects: BoolArray | None = None) -> "Blocks":
        """Another state, renumbered so that every community has a kept vertex."""
        occupied = np.bincount(labels[kept], minlength=labels.max() + 1) > 0
        numbers = np.maximum(np.cumsum(occupied) - 1, 0)
        suspects = self.suspects if suspects is None else suspects
        return replace(self, labels=numbers[labels], kept=kept, suspects=suspects & ~kept)

    @cached_property
    def sizes(self) -> IntArray:
        return np.bincount(self.labels[self.kept])

    @property
    def count(self) -> int:
        return len(self.sizes)

    @cached_property
    def membership(self) -> FloatArray:
        """(n, K), with a 1 for each kept vertex."""
        membership = np.zeros((len(self.kept), self.count), dtype=np.float32)
        membership[self.kept, self.labels[self.kept]] = 1
        return membership

    @cached_property
    def tallies(self) -> FloatArray:
        """(n, K): each vertex's links to the kept vertices of each community."""
        tallies: FloatArray = (self.links @ self.membership).astype(np.float64)
        return tallies

    @cached_property
    def degrees(self) -> FloatArray:
        degrees: FloatArray = self.tallies.sum(axis=1)
        return degrees

    @cached_property
    def arcs(self) -> FloatArray:
        """(K, K): edges between communities, and twice the edges within each."""
        return np.asarray(self.membership.T @ self.tallies)

    @cached_property
    def connectivity(self) -> FloatArray:
        """The unbiased Γ̂, which does not count a vertex as its own possible neighbour."""
        return np.asarray(self.arcs / np.maximum(pair_counts(self.sizes), 1))

    @cached_property
    def propensities(self) -> FloatArray:
        """θ: each degree over the mean of its community, or 1 without degree correction."""
        if not self.corrected:
            return np.ones(len(self.kept))
        means = self.arcs.sum(axis=1) / self.sizes
        propensities: FloatArray = self.degrees / np.maximum(means, 1e-9)[self.labels]
        return propensities

    def degree_dispersion(self) -> float:
        """The variance of kept degrees within communities, over what the plain model allows."""
        expected = (self.sizes - self.membership) * self.connectivity[self.labels]
        variances = (expected * (1 - self.connectivity[self.labels])).sum(axis=1)
        errors = (self.degrees - expected.sum(axis=1)) ** 2
        return float(errors[self.kept].sum() / max(variances[self.kept].sum(), 1e-9))

    def information(self) -> float:
        """The log-likelihood that the communities add to what the degrees alone explain."""
        volumes = self.arcs.sum(axis=1)
        return float(
            special.rel_entr(self.arcs, np.outer(volumes, volumes) / max(volumes.sum(), 1)).sum() / 2
        )

    def likeliest_labels(self) -> IntArray:
        labels: IntArray = np.argmax(self._likelihoods + np.log(self.sizes), axis=1)
        return labels

    def expected_tallies(self, vertices: IntArray) -> FloatArray:
        trials = self.degrees[vertices, None] if self.corrected else self.sizes - self.membership[vertices]
        expected: FloatArray = trials * self._chances[self.labels[vertices]]
        return expected

    def surprise(self, labels: IntArray) -> FloatArray:
        """-log10 of the chance that a true member of community `labels[i]` fits as badly as vertex i."""
        deviance = 2 * (self._best_likelihoods() - self._likelihoods[np.arange(len(labels)), labels])
        degrees = self.degrees if self.corrected else (self._chances @ self.sizes)[labels]
        freedom = max(self.count - self.corrected, 1)
        dispersion = self._dispersion(deviance, degrees, self._usual_deviance(labels, freedom))
        deviance /= dispersion
        if self.corrected:
            deviance += self.obscurity(labels) ** 2
            freedom += 1
        if self.suspects.any():
            found, usual = self.links_to_suspects(labels)
            peers = self.suspects.sum() - 1
            usual = np.minimum(usual, 0.99 * peers)
            extra = _deviance(found, usual) + _deviance(np.maximum(peers - found, 0), peers - usual)
            deviance += np.where(self.suspects, extra, 0)
        # The less the model holds, the more the dispersion itself varies from vertex to vertex.
        return _surprise(deviance, freedom + self.suspects, _DISPERSION_VARIANCE * (1 - 1 / dispersion))

    def obscurity(self, labels: IntArray) -> FloatArray:
        """By how many standard errors a vertex's neighbours have lower degrees than its community's do.

        Under degree correction links go to vertices in proportion to their degrees. Spam goes to anyone.
        """
        logs = np.log(np.maximum(self.degrees, 1)) * self.kept
        sums = self.links @ logs.astype(np.float32)
        volumes = np.maximum(self.arcs.sum(axis=1), 1)
        means = (logs @ self.tallies) / volumes
        variances = np.maximum((logs**2 @ self.tallies) / volumes - means**2, 1e-3)
        degrees = np.maximum(self.degrees, 1)
        shortfalls = (self.degrees * means[labels] - sums) / (degrees * np.sqrt(variances[labels]))
        shortfalls -= weighted_median(shortfalls[self.kept], degrees[self.kept])
        # A hub runs out of other hubs to link to.
        allowance = np.minimum(degrees * (np.exp(means) / volumes)[labels], 1) / 2
        # Nor is it odd to link to one's equals, as the outskirts of a spatial graph do.
        allowance += np.maximum(means[labels] - np.log(2 * degrees), 0) / np.sqrt(variances[labels])
        dispersion = self._dispersion(shortfalls**2 * self.degrees, self.degrees, special.chdtri(1, 0.5))
        obscurity: FloatArray = np.maximum(shortfalls - allowance, 0) * np.sqrt(self.degrees / dispersion)
        return obscurity

    def links_to_suspects(self, labels: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each vertex's links to the suspects, and the number that is usual for its community."""
        found = self.links @ self.suspects.astype(np.float32)
        usual = (found @ self.membership + _PRIOR) / self.sizes
        return found, usual[labels] * np.maximum(self.propensities, 0.1)

    @cached_property
    def _chances(self) -> FloatArray:
        """Of a link to one given vertex of a community or, if corrected, that a link goes to a community."""
        arcs = self.arcs + _PRIOR
        totals = arcs.sum(axis=1, keepdims=True) if self.corrected else pair_counts(self.sizes) + 2 * _PRIOR
        chances: FloatArray = arcs / totals
        return chances

    @cached_property
    def _likelihoods(self) -> FloatArray:
        """(n, K): the log-likelihood of each vertex's links, were it a member of each community."""
        if self.corrected:
            return np.asarray(self.tallies @ np.log(self._chances).T)
        absent = np.log1p(-self._chances)
        likelihoods: FloatArray = self.tallies @ special.logit(self._chances).T + absent @ self.sizes
        likelihoods[self.kept] -= absent.T[self.labels[self.kept]]
        return likelihoods

    def _best_likelihoods(self) -> FloatArray:
        """The log-likelihood of each vertex's links under chances fitted to that vertex alone."""
        tallies = self.tallies.astype(np.int32)
        counts = np.arange(self.sizes.max() + 1)
        x_log_x = special.xlogy(counts, counts)
        best: FloatArray = x_log_x[tallies].sum(axis=1)
        if self.corrected:
            best -= special.xlogy(self.degrees, self.degrees)
        else:
            trials = self.sizes.astype(np.int32) - self.membership.astype(np.int32)
            best += x_log_x[trials - tallies].sum(axis=1) - x_log_x[trials].sum(axis=1)
        return best

    def _usual_deviance(self, labels: IntArray, freedom: int) -> FloatArray | float:
        """About the median, if the model is true."""
        if not self.corrected:
            # Some slack, or mild outliers would pass for dispersion and hide.
            return float(special.chdtri(freedom, 0.35))
        # A community that a vertex is unlikely to link to adds less than a degree of freedom.
        roots = np.sqrt(self._chances, dtype=np.float32)[labels]
        roots *= 1.5 * np.sqrt(self.degrees[:, None], dtype=np.float32)
        effective = np.maximum(np.minimum(roots, 1).sum(axis=1) - 1, 1)
        return np.asarray(effective * (1 - 2 / (9 * effective)) ** 3)

    def _dispersion(self, deviance: FloatArray, degrees: FloatArray, usual: FloatArray | float) -> FloatArray:
        """Real vertices differ more than coin tosses do, and that shows more the more links they have.

        The slope puts the median kept vertex, counted by links, at the usual deviance.
        """
        linked = self.kept & (degrees > 0)
        if not linked.any():
            return np.ones(len(degrees))
        slopes = ((deviance / usual)[linked] - 1) / degrees[linked]
        return 1 + max(weighted_median(slopes, degrees[linked]), 0) * degrees


def weighted_median(values: FloatArray | IntArray, weights: FloatArray | IntArray) -> float:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative, cumulative[-1] / 2)]])


def pair_counts(sizes: IntArray) -> FloatArray:
    pairs: FloatArray = np.outer(sizes, sizes).astype(np.float64) - np.diag(sizes)
    return pairs


def _deviance(found: FloatArray, expected: FloatArray) -> FloatArray:
    deviance: FloatArray = 2 * special.kl_div(found, np.maximum(expected, 1e-9))
    return deviance


def _surprise(deviance: FloatArray, freedom: IntArray, more_variance: FloatArray) -> FloatArray:
    """-log10 of the tail of χ², by Wilson and Hilferty's cube root so that it never underflows."""
    spread = (2 / freedom + more_variance) / 9
    normal = (np.cbrt(np.maximum(deviance, 0) / freedom) - 1 + spread) / np.sqrt(spread)
    surprise: FloatArray = -special.log_ndtr(-normal) / np.log(10)
    return surprise
