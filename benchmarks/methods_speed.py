"""Method 1 and Method 2 beside graspologic."""

import warnings

import numpy as np
from graspologic.inference import latent_distribution_test
from graspologic.match import graph_match

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.deltas.spectral import SpectralDelta, aligned_positions
from subnom_db.engine.deltas.twosample import kernel_statistic
from subnom_db.engine.match.padded import scaled_disagreement
from subnom_db.engine.nominate.ranking import compare_blocks
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import paper_hsbm
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings

from .harness import Table, seconds
from .planted import as_graph, rewired

SEED = 1_000
STATISTIC_ONLY = {"test": "hsic", "metric": "gaussian", "n_bootstraps": 0, "size_correction": False}


def run():
    warnings.simplefilter("ignore")
    drawn = draw(paper_hsbm(SEED), seed=SEED)
    blocks = [Subgraph.whole(block.graph) for block in drawn.hierarchy.subgraphs_under(drawn.graph)]
    blocks = [block for block in blocks if 250 <= block.size <= 700]
    yield method_1(blocks)
    yield method_2(blocks)


def dense(block):
    return block.graph.adjacency.toarray()


def method_1(blocks):
    delta, matrices = SpectralDelta(DeltaSettings()), list(map(dense, blocks))
    ours = seconds(lambda: compare_blocks(blocks[:1], blocks[1:], delta), 3)
    peer = seconds(
        lambda: [latent_distribution_test(matrices[0], other, **STATISTIC_ONLY) for other in matrices[1:]], 2
    )
    gaps = []
    for other in blocks[1:]:
        pair = aligned_positions(delta.describe(blocks[0]), delta.describe(other))
        theirs = latent_distribution_test(*pair, input_graph=False, align_type=None, **STATISTIC_ONLY).stat
        gaps.append(abs(kernel_statistic(*pair) - theirs))
    return Table(
        "Method 1",
        "One block of the paper's HSBM against its other blocks of 250 to 700 vertices. graspologic's "
        "`latent_distribution_test` is called per pair at its fastest: no permutations and no size "
        "correction. The last column is the largest gap between the two statistics on the same embeddings.",
        ["Candidates", "subnom-db, s", "graspologic, s", "Times faster", "Largest gap"],
        [[len(blocks) - 1, ours, peer, peer / ours, max(gaps)]],
    )


def method_2(blocks):
    rng = np.random.default_rng(SEED)

    def random_edges(size, density):
        return np.argwhere(np.triu(rng.random((size, size)) < density, 1))

    def weighted(size):
        return Graph.from_adjacency((rng.random((size, size)) < 0.1) * rng.lognormal(size=(size, size)))

    def whole(graphs):
        return list(map(Subgraph.whole, graphs))

    edges = random_edges(400, 0.03)
    copies = [as_graph(rng.permutation(400)[rewired(edges, 0.1, rng)], 400) for _ in range(3)]
    cases = {
        "Blocks of the paper's HSBM": blocks[:9],
        "Unrelated, density 0.1": whole(as_graph(random_edges(n, 0.1), n) for n in (250, 250, 400, 600)),
        "Copies with 10% rewired": whole([as_graph(edges, 400), *copies]),
        "Directed and weighted": whole(map(weighted, (300, 300, 300, 450))),
    }
    compare_blocks(cases["Copies with 10% rewired"][:1], whole(copies[:1]), make_delta("matching"))
    return Table(
        "Method 2",
        "One example against a list, at 250 to 700 vertices, beside graspologic's `graph_match` with its "
        "defaults. The objective is the mean of Δ, that is ‖A − PBPᵀ‖² over its mean across permutations; "
        "lower is better. The search was tuned on other draws of these kinds.",
        ["Graphs", "Pairs", "subnom-db, s", "graspologic, s", "Times faster", "Objective", "graspologic's"],
        [[name, len(case) - 1, *matching_row(case)] for name, case in cases.items()],
    )


def matching_row(blocks):
    found, matches = [], []
    first, *others = map(dense, blocks)
    ours = seconds(lambda: found.append(compare_blocks(blocks[:1], blocks[1:], make_delta("matching"))), 2)
    peer = seconds(lambda: matches.extend(graph_match(first, other, rng=SEED) for other in others))
    objectives = list(map(peer_objective, [first] * len(others), others, matches))
    return ours, peer, peer / ours, f"{found[0].delta.mean():.4f}", f"{np.mean(objectives):.4f}"


def peer_objective(first, second, match):
    size = max(len(first), len(second))
    partner = np.full(size, -1)
    partner[match.indices_A] = match.indices_B
    partner[partner < 0] = np.setdiff1d(np.arange(size), partner)
    return scaled_disagreement(*(np.pad(each, (0, size - len(each))) for each in (first, second)), partner)
