"""Simple methods. Each gives (examples, candidates) distances, or None where it has nothing to go on."""

from collections import Counter
from functools import cache

import networkx as nx
import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_distances

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import compare_blocks

from .tasks import Case


def _nearest(case: Case, describe, standardise: bool = False):
    rows = np.array([describe(block) for block in (*case.examples, *case.candidates)], dtype=float)
    rows /= rows.std(axis=0) + 1e-9 if standardise else 1
    return cdist(rows[: len(case.examples)], rows[len(case.examples) :])


def size(case):
    return _nearest(case, lambda block: [np.log(block.size)])


def size_density_conductance(case):
    @cache
    def degrees(host):
        return np.bincount(np.r_[host.sources, host.targets], minlength=host.n_vertices)

    def describe(block):
        inside, volume = 2 * block.graph.n_edges, degrees(block.host)[block.members].sum()
        return [np.log(block.size), inside / block.size**2, inside / max(volume, 1)]

    return _nearest(case, describe, standardise=True)


def degree_sequence(case):
    def describe(block):
        degrees = np.bincount(np.r_[block.graph.sources, block.graph.targets], minlength=block.size)
        return np.log1p([block.size, *np.quantile(degrees, np.linspace(0, 1, 9))])

    return _nearest(case, describe)


def median_weight(case):
    return _nearest(case, lambda b: [np.log1p(np.median(np.abs(b.graph.weights))) if b.graph.n_edges else 0])


def weisfeiler_lehman(case):
    if max(block.size for block in case.examples) > 100:
        return None

    def counts(block):
        graph, network = block.graph, nx.Graph()
        for vertex in range(block.size):
            network.add_node(vertex, kind=graph.vertex_types.name(vertex) if graph.vertex_types else "")
        for edge, ends in enumerate(zip(graph.sources, graph.targets, strict=True)):
            network.add_edge(
                *ends, kind=f"{graph.edge_types and graph.edge_types.name(edge)}{graph.weights[edge] < 0}"
            )
        hashes = nx.weisfeiler_lehman_subgraph_hashes(network, "kind", "kind", 3, include_initial_labels=True)
        return Counter(each for rounds in hashes.values() for each in rounds)

    rows = DictVectorizer().fit_transform(map(counts, (*case.examples, *case.candidates)))
    return cosine_distances(rows[: len(case.examples)], rows[len(case.examples) :])


def mirrored_centroids(case):
    if not case.settings.use_coordinates or not all(
        b.host.coordinate_names for b in (case.examples[0], case.candidates[0])
    ):
        return None

    def describe(block):
        points = (block.host.coordinates - block.host.coordinates.mean(axis=0))[block.members]
        return np.c_[np.abs(points[:, :1]), points[:, 1:]].mean(axis=0)

    return _nearest(case, describe)


def feature_means(case):
    if names := case.settings.features:
        return _nearest(case, lambda block: [block.graph.properties[name].mean() for name in names], True)
    return None


def edge_correlation(case):
    if (key := case.settings.key) is None:
        return None

    def edges(block):
        graph, names = block.graph, block.graph.properties.get(key, block.graph.ids)
        pairs = zip(names[graph.sources], names[graph.targets], strict=True)
        return dict(
            zip((repr(sorted(map(str, pair))) for pair in pairs), np.log1p(graph.weights), strict=True)
        )

    rows = DictVectorizer(sparse=False).fit_transform(map(edges, (*case.examples, *case.candidates)))
    return cdist(rows[: len(case.examples)], rows[len(case.examples) :], "correlation")


def method_2(case):
    sizes = [block.size for block in (*case.examples, *case.candidates)]
    if max(*sizes, len(case.candidates)) > 100 or case.examples[0].host.vertex_types:
        return None
    return compare_blocks(case.examples, case.candidates, make_delta("matching")).delta


def whole_graph_matching(case):
    """The share of the example that the Fast Approximate QAP algorithm maps into each candidate."""
    ours, theirs = case.examples[0].parent, case.candidates[0].parent
    if not ours or not theirs or ours.host is theirs.host or max(ours.size, theirs.size) > 1_200:
        return None
    partner = _faq(ours.graph, theirs.graph)
    images = [partner[np.searchsorted(ours.members, example.members)] for example in case.examples]
    blocks = [np.searchsorted(theirs.members, block.members) for block in case.candidates]
    return np.array([[-np.isin(i, b).sum() / (len(i) + len(b)) for b in blocks] for i in images])


@cache
def _faq(first, second):
    count = max(first.n_vertices, second.n_vertices)
    padded = [np.pad(np.log1p(g.adjacency.toarray()), (0, count - g.n_vertices)) for g in (first, second)]
    return quadratic_assignment(*padded, options={"maximize": True, "maxiter": 15}).col_ind


BASELINES = {
    "size": size,
    "size, density, conductance": size_density_conductance,
    "degree sequence": degree_sequence,
    "median weight": median_weight,
    "Weisfeiler-Lehman kernel": weisfeiler_lehman,
    "mirrored centroids": mirrored_centroids,
    "feature means": feature_means,
    "edge correlation": edge_correlation,
    "Method 2": method_2,
    "FAQ on the whole graphs": whole_graph_matching,
}
