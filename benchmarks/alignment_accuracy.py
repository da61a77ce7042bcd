"""How often `align` finds the right partner, and whether its confidence can be believed."""

import warnings

import numpy as np
from graspologic.match import graph_match
from scipy.optimize import quadratic_assignment

from subnom_db.engine.align.align import align

from .alignment_cases import NONE, PAIRS, UNKNOWN, Case, public_pair, small_weighted, varied_cases
from .harness import Table

FRESH_SEEDS = range(1_000, 1_090)
# graspologic holds several dense matrices, and solves a dense assignment at each step.
PEER_VERTICES = 2_000


def run():
    warnings.simplefilter("ignore")
    yield public_pairs()
    yield small_graphs()
    yield from calibration()


def public_pairs():
    rows = []
    for name in PAIRS:
        case = public_pair(name)
        found, known = align(case.first, case.second), case.known(0.1)
        sure = (found.confidence >= 0.9) & (case.truth != UNKNOWN)
        seeded = case.accuracy(align(case.first, case.second, known=known).partners, known)
        peer = (
            case.accuracy(peer_partners(case, known), known)
            if case.first.size <= PEER_VERTICES
            else "not run"
        )
        right = float(np.mean(found.partners[sure] == case.truth[sure]))
        rows.append(
            [name, case.first.size, case.accuracy(found.partners), int(sure.sum()), right, seeded, peer]
        )
    return Table(
        "Public pairs",
        "The share of the vertices with a true partner that get it, at the default seed. With a tenth of the "
        "pairs known, only the others count, and graspologic's `graph_match` gets the same pairs and any "
        "edges between the sides. The sampler's constants were chosen on voles, yeast25, acm_dblp and both "
        "pairs of sides; the confidence was fitted on none of these. Among interchangeable vertices the "
        "right partner is luck, worth about 0.01 either way on the yeasts and the worm.",
        [
            "Pair",
            "Vertices",
            "Right",
            "Confidence ≥ 0.9",
            "Right of those",
            "With a tenth known",
            "graspologic",
        ],
        rows,
    )


def peer_partners(case: Case, known=None) -> np.ndarray:
    blocks = case.first, case.second
    matrices = [block.graph.adjacency.toarray() for block in blocks]
    if case.first.host is case.second.host:
        whole = case.first.host.adjacency
        matrices += [
            whole[ours.members][:, theirs.members].toarray() for ours, theirs in (blocks, blocks[::-1])
        ]
    match = graph_match(*matrices, partial_match=known, rng=0)
    partners = np.full(case.first.size, NONE)
    partners[match.indices_A] = match.indices_B
    return partners


def small_graphs():
    shares = []
    for seed in FRESH_SEEDS:
        case, rng = small_weighted(seed), np.random.default_rng(seed)
        first, second = (block.graph.adjacency.toarray() for block in (case.first, case.second))
        options = {"maximize": True, "P0": "randomized", "rng": rng}
        peer = max(
            (quadratic_assignment(first, second, options=options) for _ in range(20)), key=lambda r: r.fun
        )
        shares.append([case.accuracy(align(case.first, case.second).partners), case.accuracy(peer.col_ind)])
    ours, theirs = np.transpose(shares)
    return Table(
        "Directed, weighted graphs of 20 vertices",
        "Densities of 0.15 to 1. Each copy loses up to 30% of the edges, and its weights get log-normal "
        "noise of up to 0.6. The peer is the best of 20 random starts of `quadratic_assignment`.",
        ["Pairs of graphs", "Right", "scipy", "Better in", "Worse in"],
        [[len(ours), ours.mean(), theirs.mean(), int((ours > theirs).sum()), int((ours < theirs).sum())]],
    )


def calibration():
    parts = []
    for kind, case in varied_cases(FRESH_SEEDS):
        found = align(case.first, case.second)
        parts.append((np.full(len(case.truth), kind), found.confidence, found.partners, case.truth))
    kinds, confidence, partners, truth = map(np.concatenate, zip(*parts, strict=True))
    edges, bins = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], np.digitize(confidence, [0.1, 0.3, 0.5, 0.7, 0.9])
    groups = [(bins == place) & (partners >= 0) for place in range(6)]
    yield Table(
        "Confidence",
        "Parts of nine other real graphs and small random ones, on seeds that the fit did not see: noisy "
        "copies, copies that each lack up to a quarter of the vertices, and unrelated graphs.",
        ["Confidence", "Pairs", "Mean", "Right"],
        [
            [
                f"{edges[k]} to {edges[k + 1]}",
                int(own.sum()),
                confidence[own].mean(),
                (partners == truth)[own].mean(),
            ]
            for k, own in enumerate(groups)
        ],
    )
    cases = {
        "In unrelated graphs": kinds == "unrelated",
        "Missing from the other copy": (kinds != "unrelated") & (truth == NONE),
        "With a true partner": truth >= 0,
    }
    yield Table(
        "No partner",
        "The same cases. A missing vertex can be interchangeable with one that is there.",
        ["Vertices", "Number", "Given no partner", "Confidence ≥ 0.9"],
        [
            [name, int(own.sum()), (partners[own] < 0).mean(), (confidence[own] >= 0.9).mean()]
            for name, own in cases.items()
        ],
    )
