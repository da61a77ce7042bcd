"""How often `align` finds the right partner, and whether its confidence can be believed."""

import warnings
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment, quadratic_assignment
from sklearn.feature_extraction.text import TfidfVectorizer

from subnom_db.engine.align.align import align
from subnom_db.engine.align.confidence import judge
from subnom_db.engine.kernels.sinkhorn import sinkhorn

from .alignment_cases import (
    NONE,
    UNKNOWN,
    Case,
    coauthor_copies,
    mirrored_copies,
    public_pair,
    small_weighted,
)
from .harness import Table
from .refit.alignment import made_samples, public_samples, refit

FRESH_SEEDS = range(1_000, 1_090)
# The simple methods hold dense matrices, and scipy's solves a dense assignment at each step.
SINKHORN_VERTICES, SCIPY_VERTICES = 2_000, 400


def run():
    warnings.simplefilter("ignore")
    yield public_pairs()
    yield made_pairs()
    yield calibration()
    yield mirror_images()


@cache
def without(family):
    return refit(left_out=family)


def outcome(sample):
    """The partners that are given, and their confidence, with the sample's family left out of the fit."""
    is_given, confidence = judge(sample.pairing, without(sample.family))
    return np.where(is_given, sample.pairing.partner, NONE), confidence


def public_pairs():
    rows = []
    for sample in public_samples():
        case, truth, (partners, _) = public_pair(sample.name), sample.truth, outcome(sample)
        wrong = (partners >= 0) & (partners != truth) & (truth != UNKNOWN)
        right = np.mean((partners == truth)[truth >= 0])
        rows.append(
            [sample.name, int((truth >= 0).sum()), right, int(wrong.sum()), *best_simple_method([case])]
        )
    return Table(
        "Public pairs",
        "The share of the vertices with a true partner that get it, at the default seed and with no known "
        "pair. Only febrl uses features: its names and addresses. The confidence, which decides who gets "
        "no partner, was fitted without the pair's family. The sampler's constants were chosen on voles, "
        "yeast25, acm_dblp and the sides of the worm and the larva. Among interchangeable vertices the "
        "right partner is luck, worth about 0.01 either way on the yeasts, and so is the way round that "
        f"two worms are laid. The simple methods are plain annealed Sinkhorn up to {SINKHORN_VERTICES:,} "
        f"vertices, the best of ten runs of scipy's `quadratic_assignment` up to {SCIPY_VERTICES}, and "
        "mutual nearest texts by TF-IDF.",
        ["Pair", "True pairs", "Right", "Wrong partners given", "Best simple method", "Right"],
        rows,
    )


def made_pairs():
    kinds = {
        "Directed, weighted graphs of 20 vertices": list(map(small_weighted, FRESH_SEEDS[:40])),
        "Sparse co-authorship graphs": [case for _, case in coauthor_copies(FRESH_SEEDS[:8])],
    }
    return Table(
        "Noisy copies",
        "The small graphs have densities of 0.15 to 1; each copy loses up to 30% of the edges, and its "
        "weights get log-normal noise of up to 0.6. The others are 200 to 650 ACM authors with few "
        "co-authors, and each copy loses 5% of the edges.",
        ["Graphs", "Pairs of graphs", "Right", "Best simple method", "Right"],
        [
            [
                name,
                len(cases),
                np.mean([c.accuracy(align(c.first, c.second).partners) for c in cases]),
                *best_simple_method(cases),
            ]
            for name, cases in kinds.items()
        ],
    )


def calibration():
    families = {}
    for sample in public_samples() + made_samples(FRESH_SEEDS):
        families.setdefault(sample.family, []).append(sample)
    rows = []
    for family, samples in families.items():
        partners, confidence = map(np.concatenate, zip(*map(outcome, samples), strict=True))
        truth = np.concatenate([sample.truth for sample in samples])
        confidence, right = (
            confidence[truth != UNKNOWN],
            ((partners == truth) & (partners >= 0))[truth != UNKNOWN],
        )
        cells = []
        for own in confidence >= 0.9, (confidence >= 0.5) & (confidence < 0.9):
            cells += [int(own.sum()), right[own].mean() if own.any() else ""]
        above_half = np.mean([outcome(sample)[1].max() > 0.5 for sample in samples])
        rows.append([family, len(samples), *cells, np.mean((confidence - right) ** 2), above_half])
    return Table(
        "Confidence, with the family left out",
        "The public pairs, and made cases on seeds that no fit saw: parts of nine other real graphs and "
        "random ones. For two ranges of the confidence, the pairs in it and the share that are right. The "
        "Brier score is the mean squared error of the confidence. The last column is the share of the "
        "cases with any pair above 0.5.",
        ["Family", "Cases", "0.9 to 1", "Right", "0.5 to 0.9", "Right", "Brier", "Any above 0.5"],
        rows,
    )


def mirror_images(tries=10):
    rows = []
    cases = {name: public_pair(name) for name in ("worms_1_2", "worms_3_4")} | {
        "made": mirrored_copies(FRESH_SEEDS[0])
    }
    for name, case in cases.items():

        def right(*given, case=case):
            found = align(case.first, case.second, known=[(vertex, case.truth[vertex]) for vertex in given])
            return int(((found.partners == case.truth) & (case.truth >= 0)).sum())

        found = align(case.first, case.second)
        named = right(found.mirror.vertex) if found.mirror else "none named"
        at_random = [right(vertex) for vertex in case.known(1)[:tries, 0]]
        rows.append(
            [
                name,
                int((case.truth >= 0).sum()),
                right(),
                found.confidence.max(),
                named,
                np.median(at_random),
                min(at_random),
            ]
        )
    return Table(
        "Mirror images",
        "Animals whose halves are nearly or exactly alike. Right partners with no known pair, with the one "
        f"pair that `align` asks for, and with one of {tries} random pairs.",
        [
            "Pair",
            "True pairs",
            "None known",
            "Highest confidence",
            "The pair asked for",
            "A random pair, median",
            "Worst",
        ],
        rows,
    )


def best_simple_method(cases: list[Case]) -> tuple[str, float | str]:
    size = max(max(case.first.size, case.second.size) for case in cases)
    methods = {
        "Sinkhorn": size <= SINKHORN_VERTICES and by_sinkhorn,
        "scipy": size <= SCIPY_VERTICES and by_scipy,
        "TF-IDF": cases[0].features and by_text,
    }
    shares = {
        name: np.mean([case.accuracy(method(case)) for case in cases])
        for name, method in methods.items()
        if method
    }
    return max(shares.items(), key=lambda item: item[1], default=("not run", ""))


def by_sinkhorn(case: Case) -> np.ndarray:
    """On the edges without their weights, drawn at first to partners of like degree."""
    first, second = (
        block.graph.adjacency.astype(bool).astype(np.float32) for block in (case.first, case.second)
    )
    unlike = np.abs(np.log1p(first.sum(axis=0))[:, None] - np.log1p(second.sum(axis=0)))
    plan = np.full(unlike.shape, 1 / len(unlike), dtype=np.float32)
    for sharpness in np.geomspace(0.5, 15, 40).tolist():
        support = (second @ (first @ plan).T + second.T @ (first.T @ plan).T).T / 2
        plan = sinkhorn(sharpness * (support - unlike), 15)
    rows, columns = linear_sum_assignment(plan, maximize=True)
    partners = np.full(len(plan), NONE)
    partners[rows] = columns
    return partners


def by_scipy(case: Case) -> np.ndarray:
    size, rng = max(case.first.size, case.second.size), np.random.default_rng(0)
    first, second = (
        np.pad(block.graph.adjacency.toarray(), (0, size - block.size)) for block in (case.first, case.second)
    )
    options = {"maximize": True, "P0": "randomized", "rng": rng}
    runs = (quadratic_assignment(first, second, options=options) for _ in range(10))
    return max(runs, key=lambda run: run.fun).col_ind[: case.first.size]


def by_text(case: Case) -> np.ndarray:
    """Mutual nearest by character 2- and 3-grams, above a cosine of 0.5."""
    texts = [
        " ".join(block.host.properties[name][vertex] or "" for name in case.features)
        for block in (case.first, case.second)
        for vertex in block.members
    ]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)).fit_transform(texts)
    cosines = (vectors[: case.first.size] @ vectors[case.first.size :].T).toarray()
    nearest = cosines.argmax(axis=1)
    is_mutual = cosines.argmax(axis=0)[nearest] == np.arange(len(nearest))
    return np.where(is_mutual & (cosines.max(axis=1) > 0.5), nearest, NONE)
