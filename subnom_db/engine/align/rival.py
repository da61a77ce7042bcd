"""The best pairing, checked against a second one that is forced to differ from it.

Chains that start alike agree, and would be sure of left and right in an animal whose halves are mirror
images.
So the first guesses are made again with the first solution's pairs forbidden. Where the two solutions differ
they fall into connected parts, and each part goes to the solution that fits it better, as in partition
crossover (Whitley, Hains and Howe, 2009). If noise explains the difference, the two share the confidence.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..calibration.checks import rival_shares
from ..kernels.logistic import logistic
from .sampler import Chain, Sampler
from .starts import first_guesses, other_guesses

# Chains that end this far below the best, in log-likelihood or as a share of it, are dropped.
_MARGIN, _MARGIN_SHARE = 6, 0.1


class Solution(NamedTuple):
    """Arrays have an entry, or a column, for each vertex of the joint graph's first side."""

    draws: IntArray
    """Its partners in the chains that found the likelier pairing, or -1. The last draw is the likeliest."""
    rival: IntArray
    """Its partner in the other pairing."""
    share: FloatArray
    """Of the probability that the two pairings have between them, how much is the likelier one's."""
    part: IntArray
    """A label for the vertices that would change partners together, and -1 where the pairings agree."""


def solve(sampler: Sampler, classes: IntArray, earlier: IntArray | None) -> Solution:
    """Vertices with equal `classes` are interchangeable. Any `earlier` pairs are one more first guess."""
    joint, first = sampler.joint, sampler.first
    guesses = first_guesses(joint, sampler.known, sampler.look_alikes, sampler.rng)
    chains = sampler.chains([earlier, *guesses] if earlier is not None and len(earlier) else guesses)
    chains.sort(key=lambda chain: chain.fit)
    partners = chains[-1].mate[:first]
    free = np.flatnonzero((partners >= 0) & ~sampler.space.fixed[:first])
    if not len(free):
        return Solution(chains[-1].draws, partners, np.ones(first), np.full(first, -1))
    guesses = other_guesses(joint, sampler.known, np.column_stack([free, partners[free]]), sampler.rng)
    forced = max(sampler.chains(guesses, further=0), key=lambda chain: _standing(chain, chains[-1], classes))

    best = max(chains[-1], forced, key=lambda chain: chain.fit)
    others = [chain for chain in (*chains, forced) if chain is not best]
    alike = [chain for chain in others if not _standing(chain, best, classes)[0]]
    rival = max(others, key=lambda chain: _standing(chain, best, classes))
    if len(alike) == len(others):
        # They may still differ in a part of the graph that has a mirror image of its own.
        rival = chains[-1] if best is forced else forced

    def pooled(leader: Chain, followers: list[Chain]) -> IntArray:
        least = leader.fit - max(_MARGIN, _MARGIN_SHARE * abs(leader.fit))
        kept = [chain for chain in followers if chain.fit >= least and chain is not rival]
        return np.vstack([chain.draws for chain in (*kept, leader)])

    part, share = _contest(sampler, best.mate, rival.mate)
    ours, theirs, is_beaten = pooled(best, alike), rival.draws, share < 0.5
    draws = np.where(is_beaten, np.tile(theirs, (len(ours) // len(theirs), 1)), ours)
    share = np.where(_repeats(rival, best, classes), 1, np.maximum(share, 1 - share))
    return Solution(draws, np.where(is_beaten, ours[-1], theirs[-1]), share, part)


def _standing(chain: Chain, best: Chain, classes: IntArray) -> tuple[bool, float]:
    """As a rival to `best`: one that differs in most pairs comes first, and then one that fits better."""
    return bool(2 * _repeats(chain, best, classes).sum() < (chain.draws[-1] >= 0).sum()), chain.fit


def _repeats(chain: Chain, other: Chain, classes: IntArray) -> BoolArray:
    """For each vertex of the first side, whether `other` has its pair too, or an interchangeable one."""
    ours, theirs = (
        np.where(partners >= 0, classes[: len(partners)] * len(classes) + classes[partners], none)
        for partners, none in ((chain.draws[-1], -1), (other.draws[-1], -2))
    )
    return np.isin(ours, theirs)


def _contest(sampler: Sampler, best: IntArray, rival: IntArray) -> tuple[IntArray, FloatArray]:
    """For each vertex of the first side: its part, and the chance that `best` is right about that part."""
    first, arcs = sampler.first, sampler.joint.arcs
    is_answered = np.isin(np.arange(first), np.r_[sampler.known[:, 0], sampler.rejected[:, 0]])
    differs = best[:first] != rival[:first]
    # An answered vertex has one partner in both, but its edges fit only the pairing that it is true in.
    involved = np.zeros(len(best), dtype=bool)
    involved[:first] = differs | is_answered
    linked = involved[arcs.tails] & involved[arcs.heads]
    ends = [(arcs.tails[linked], arcs.heads[linked])]
    for mate in best, rival:
        paired = np.flatnonzero(differs & (mate[:first] >= 0))
        ends.append((paired, mate[paired]))
    tails, heads = np.hstack(ends)
    joins = sparse.csr_array((np.ones(len(tails)), (tails, heads)), (len(best),) * 2)
    part = connected_components(joins, directed=False)[1][:first]

    terms = sampler.model.fit(best)
    lead = sampler.evidence(best, terms) - sampler.evidence(rival, terms)
    counts, totals, squares = (np.bincount(part, differs * lead**power) for power in range(3))
    # Each edge is in the evidence of both its ends, which doubles the variance. It is at least 1 for a
    # vertex.
    noise = np.sqrt(2 * np.maximum(squares - totals**2 / np.maximum(counts, 1), counts))
    shares = rival_shares(np.column_stack([totals, 0 * totals]), noise[:, None])
    # An answer is certain, but the edges of its vertex are as noisy as any other's. So only the lead beyond
    # that noise counts. A vertex's evidence is half of what its edges say.
    answered, said = np.bincount(part, is_answered), np.bincount(part, is_answered * lead)
    by_chance = noise * np.sqrt(answered / np.maximum(counts, 1))
    log_odds = np.log(shares[:, 0] / shares[:, 1]).clip(-_MARGIN, _MARGIN)
    log_odds += 2 * (said - said.clip(-by_chance, by_chance))
    return np.where(differs, part, -1), np.where(differs, logistic(log_odds)[part], 1)


def telling_vertex(sampler: Sampler, mate: IntArray, rival: IntArray, weights: FloatArray) -> int:
    """The vertex whose true partner would best tell `mate` from `rival`, in proportion to `weights`.

    Its edges fit each pairing with that pairing's own partner, and do not fit with the other's.
    """
    other = mate.copy()
    other[: sampler.first] = rival

    def kept(own: IntArray, neighbours: IntArray) -> IntArray:
        found = sampler.model.images(own, neighbours)[1] >= 0
        return np.bincount(sampler.joint.arcs.tails[found], minlength=len(mate))[: sampler.first]

    gaps = np.minimum(kept(mate, mate) - kept(other, mate), kept(other, other) - kept(mate, other))
    return int(np.argmax((np.maximum(gaps, 0) + 1e-3) * weights))
