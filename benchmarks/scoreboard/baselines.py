"""Simple methods. Each gives (examples, candidates) distances, or None where it has nothing to go on."""

from collections import Counter
from functools import cache, partial

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_distances

from subnom_db.engine.context.sides import indicators
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.kernels.profiles import partner_profiles
from subnom_db.engine.kernels.triangles import count_triangles
from subnom_db.engine.nominate.ranking import compare_blocks
from subnom_db.model.graph import Graph, Subgraph

from .tasks import Case, Search, linked_by, links_of

_MOST_MATCHED = 1_700
_STARTS = 200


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


def partner_cosine(case, by_type: bool = False):
    """Of the square roots of the weights to each partner, or to each type of partner."""
    host = case.examples[0].host
    if any(b.host is not host for b in (*case.examples, *case.candidates)) or (
        by_type and not host.vertex_types
    ):
        return None
    classes = host.vertex_types.codes if by_type else np.arange(host.n_vertices)
    ours, theirs = (
        partner_profiles(host, indicators(Subgraph.whole(host), blocks), classes)
        for blocks in (case.examples, case.candidates)
    )
    return 1 - (ours @ theirs.T).toarray()


def whole_graph_matching(case):
    """The share of the example that the Fast Approximate QAP algorithm maps into each candidate."""
    if (images := _images(case.examples, case.candidates[0].parent)) is None:
        return None
    return np.array(
        [[-np.isin(i, b.members).sum() / (len(i) + b.size) for b in case.candidates] for i in images]
    )


def _are_two_sides(ours: Subgraph | None, theirs: Subgraph | None) -> bool:
    return bool(ours and theirs) and not (
        ours.host is theirs.host and np.isin(ours.members, theirs.members).any()
    )


def _images(examples, scope):
    """Where matching the examples' surroundings with `scope` puts the vertices of each."""
    ours = examples[0].parent
    if not _are_two_sides(ours, scope) or max(ours.size, scope.size) > _MOST_MATCHED:
        return None
    partner = _faq(ours.host, ours.members.tobytes(), scope.host, scope.members.tobytes())
    images = [partner[np.searchsorted(ours.members, example.members)] for example in examples]
    return [scope.members[image[image < scope.size]] for image in images]


@cache
def _faq(first: Graph, ours: bytes, second: Graph, theirs: bytes) -> np.ndarray:
    parts = [g.induced(np.frombuffer(members, dtype=int)) for g, members in ((first, ours), (second, theirs))]
    padded = _padded([np.log1p(np.abs(part.adjacency.toarray())) for part in parts])
    return quadratic_assignment(*padded, options={"maximize": True, "maxiter": 15}).col_ind


def _padded(matrices):
    return [np.pad(each, (0, max(map(len, matrices)) - len(each))) for each in matrices]


def block_graph_matching(case):
    """The best of 50 runs of the same algorithm, on two graphs that have a vertex for each block."""
    siblings = list(case.siblings or case.examples)
    if len(siblings) < 3 or not _are_two_sides(siblings[0].parent, case.candidates[0].parent):
        return None

    def quotient(blocks):
        members = indicators(Subgraph.whole(blocks[0].host), blocks)
        return np.log1p((members @ abs(blocks[0].host.adjacency) @ members.T).toarray())

    padded = _padded([quotient(siblings), quotient(case.candidates)])
    if not padded[0].any():
        return None
    # Without the shuffle, ties would fall to the order of the blocks, which is that of their names.
    options = {"maximize": True, "P0": "randomized", "shuffle_input": True, "rng": np.random.default_rng(0)}
    best = max((quadratic_assignment(*padded, options=options) for _ in range(50)), key=lambda run: run.fun)
    partners = best.col_ind[[siblings.index(example) for example in case.examples]]
    return 1.0 * (partners[:, None] != np.arange(len(case.candidates)))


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
    "partner cosine": partner_cosine,
    "partner type cosine": partial(partner_cosine, by_type=True),
    "FAQ on the vertices": whole_graph_matching,
    "FAQ on the blocks": block_graph_matching,
}


def pools(search: Search) -> dict[str, list[Subgraph]]:
    """What simple searches find, for the baselines to rank."""
    example, scope = search.examples[0], search.scope
    given = np.concatenate([[], *(each.members for each in search.examples if each.host is scope.host)])
    found = {
        "grown sets": _grown(example, scope),
        "like amounts": _like_amounts(example, scope),
        "like edges": _like_edges(example, scope),
        "FAQ's image": _images([example], scope) if len(search.examples) == 1 else None,
        "the mirror image": _mirror_image(example, scope) if search.settings.use_coordinates else None,
        "communities": [block.members for block in search.pool],
    }
    kept = {
        name: dict.fromkeys(
            frozenset(s.tolist()) for s in sets or () if len(s) and np.isin(s, given).mean() < 0.5
        )
        for name, sets in found.items()
    }
    return {
        name: [Subgraph(scope.host, np.array(sorted(members)), scope) for members in sets]
        for name, sets in kept.items()
        if sets
    }


def _grown(example: Subgraph, scope: Subgraph) -> list[np.ndarray]:
    """From each start, add the neighbour with the most ties to the set, of a type that is still wanted.

    The starts are the vertices with the rarest of the example's types, and then those on most triangles.
    """
    graph = scope.graph
    links = links_of(graph).astype(bool).astype(float)
    wanted, kinds = (
        [each.vertex_types.name(n) if each.vertex_types else "" for n in range(each.n_vertices)]
        for each in (example.graph, graph)
    )
    wanted, frequency = Counter(wanted), Counter(kinds)
    rarity = [frequency[kind] if kind in wanted else np.inf for kind in kinds]
    triangles = count_triangles(links - sparse.diags_array(links.diagonal())).sum(axis=1)
    sets = []
    for start in np.lexsort((-triangles, rarity))[:_STARTS].tolist():
        members, left, ties = set(), wanted.copy(), Counter({start: 1})
        while ties and len(members) < example.size:
            vertex = max(ties, key=lambda v: (left[kinds[v]] > 0, ties[v]))
            members.add(vertex)
            left[kinds[vertex]] -= 1
            del ties[vertex]
            ties.update(
                set(links.indices[links.indptr[vertex] : links.indptr[vertex + 1]].tolist()) - members
            )
        sets.append(scope.members[list(members)])
    return sets


def _like_amounts(example: Subgraph, scope: Subgraph) -> list[np.ndarray] | None:
    """The components of the edges that weigh at most twice the example's median."""
    if example.host is not scope.host or not example.graph.n_edges or not np.ptp(scope.host.weights):
        return None
    blocks = linked_by(scope.graph, scope.graph.weights <= 2 * np.median(example.graph.weights))
    return [scope.members[block.members] for block in blocks]


def _like_edges(example: Subgraph, scope: Subgraph) -> list[np.ndarray] | None:
    """The components of the edges whose ends have the types of one of the example's edges."""
    if not (example.host.vertex_types and scope.host.vertex_types):
        return None

    def kinds(graph: Graph) -> list[frozenset]:
        ends = zip(graph.sources, graph.targets, strict=True)
        return [frozenset(map(graph.vertex_types.name, pair)) for pair in ends]

    wanted = set(kinds(example.graph))
    blocks = linked_by(scope.graph, np.array([kind in wanted for kind in kinds(scope.graph)]))
    return [scope.members[block.members] for block in blocks]


def _mirror_image(example: Subgraph, scope: Subgraph) -> list[np.ndarray] | None:
    if example.host is not scope.host or (points := scope.host.coordinates) is None:
        return None
    points = points - points.mean(axis=0)
    nearest = cdist(points[example.members] * [-1, 1, 1], points[scope.members]).argmin(axis=1)
    return [scope.members[nearest]]
