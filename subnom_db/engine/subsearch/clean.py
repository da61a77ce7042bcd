"""The one way in: an adjacency matrix and settings to a `Cleaning`."""

import time
from dataclasses import replace

import numpy as np
from scipy import special

from ...model.arrays import Column, FloatArray, Sparse
from ...model.cleaning import Cleaning, CleanSettings
from ...model.errors import InputError
from . import baselines
from .blocks import Blocks, simple_links
from .problem import Outcome, Problem
from .residual import Residual
from .search import search

_BASELINES = {
    "annealing": baselines.anneal,
    "filtering": baselines.filter_greedily,
    "pruning": baselines.prune,
}
# Starts differ less the more edges there are, and cost more.
_MANY_LINKS = 1_000_000
_UNREMARKABLE = 2


def clean_adjacency(adjacency: Sparse, settings: CleanSettings | None = None) -> Cleaning:
    """Fit a block model to all but the outliers. Weights, direction and loops are ignored."""
    settings = settings or CleanSettings()
    deadline = time.time() + (settings.time_limit or np.inf)
    links = simple_links(adjacency)
    size = links.shape[0]
    if not links.nnz:
        raise InputError("There are no edges between distinct vertices to fit a block model to.")
    outliers = None if settings.outliers is None else min(round(settings.outliers * size), size // 2)
    if 2 * (settings.communities or 1) > size:
        raise InputError(f"{size:,} vertices are too few for {settings.communities} communities.")
    corrected = settings.degree_correction
    problem = Problem(links, settings.communities, outliers, bool(corrected), settings.seed, deadline)
    starts = settings.starts or (8 if links.nnz < _MANY_LINKS else 2)
    if settings.method == "default":
        outcomes = search(problem, starts, correct_if_needed=corrected is None)
    else:
        if problem.communities is None or problem.outliers is None:
            chosen = search(problem, starts, correct_if_needed=False)[0].blocks(links)
            problem = replace(problem, communities=chosen.count, outliers=int((~chosen.kept).sum()))
        outcomes = [_BASELINES[settings.method](problem)]
    return _describe(problem, outcomes)


def _describe(problem: Problem, outcomes: list[Outcome]) -> Cleaning:
    timed_out = problem.late
    blocks = _largest_first(outcomes[0].blocks(problem.links))
    rng = np.random.default_rng(problem.seed)
    residual = Residual(blocks, rng)
    cost = residual.exact_cost()
    plain_cost = Residual(replace(blocks, corrected=False), rng).cost if blocks.corrected else cost
    everyone = np.ones_like(blocks.kept)
    scores = blocks.surprise(blocks.labels)
    return Cleaning(
        labels=np.where(blocks.kept, blocks.labels, -1),
        scores=scores,
        reasons=_reasons(blocks, scores),
        connectivity=blocks.connectivity,
        cost=cost,
        uncleaned_cost=cost
        if blocks.kept.all()
        else Residual(blocks.moved(blocks.labels, everyone), rng).cost,
        noise=residual.noise,
        bound=plain_cost / int(blocks.sizes.min()),
        degree_corrected=blocks.corrected,
        timed_out=timed_out,
        traces=[outcome.trace for outcome in outcomes],
    )


def _largest_first(blocks: Blocks) -> Blocks:
    first_members = np.unique(blocks.labels[blocks.kept], return_index=True)[1]
    numbers = np.argsort(np.lexsort((first_members, -blocks.sizes)))
    blocks = blocks.moved(numbers[blocks.labels], blocks.kept)
    return blocks.moved(np.where(blocks.kept, blocks.labels, blocks.likeliest_labels()), blocks.kept)


def _reasons(blocks: Blocks, scores: FloatArray) -> Column:
    outliers = np.flatnonzero(~blocks.kept)
    found, expected = blocks.tallies[outliers], blocks.expected_tallies(outliers)
    misfits = special.kl_div(found, expected + 1e-9)
    in_group, usual = blocks.links_to_suspects(blocks.labels)
    group_misfits = special.kl_div(in_group, usual) * blocks.suspects
    obscurity = blocks.obscurity(blocks.labels) * blocks.corrected
    suspects = int(blocks.suspects.sum())
    reasons = np.full(len(scores), None, dtype=object)
    for row, (vertex, worst) in enumerate(
        zip(outliers.tolist(), misfits.argmax(axis=1).tolist(), strict=True)
    ):
        if not blocks.degrees[vertex]:
            reason = "has no links to kept vertices"
        elif group_misfits[vertex] > misfits[row, worst]:
            reason = (
                f"has {in_group[vertex]:.0f} links to {suspects} outliers that act in groups, "
                f"where {usual[vertex]:.1f} are expected"
            )
        elif scores[vertex] < _UNREMARKABLE:
            reason = "fits its community; left out to lower the cost or to make up the fraction"
        elif obscurity[vertex] > np.sqrt(2 * misfits[row].sum()):
            reason = (
                f"has {blocks.degrees[vertex]:.0f} links, unusually many of them to vertices of low degree"
            )
        else:
            reason = (
                f"has {found[row, worst]:.0f} links to community {worst}, "
                f"where a member of community {blocks.labels[vertex]} would have {expected[row, worst]:.1f}"
            )
        reasons[vertex] = reason
    return reasons
