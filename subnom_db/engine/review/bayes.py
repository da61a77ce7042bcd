"""The default rule: a Bayesian update that allows for reviewer error, impure blocks and several matches.

Each candidate is a match or not, independently. Some share of its vertices is of interest: most of a match,
and usually none of any other block. A reviewer says yes to a vertex of interest with chance θ and to any
other with chance γ (Al-Qadhi et al., 2022, Definition 2.7).

Each reviewer's rates are fitted by expectation-maximisation, as in Dawid and Skene (1979), "Maximum
likelihood estimation of observer error-rates using the EM algorithm". Unlike there, the items are not
independent: the vertices of a block share its state.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.verdicts import Rates, Rule
from ..limits import REVIEWER_FIT_STEPS
from .priors import States, expit, hedged, on_stated_scale, possible_states
from .records import Agenda, FirstRanking, Judgement, Standing

# Priors about reviewers.
ACCURACY = 0.87
"""How often a reviewer is taken to be right before they have answered anything."""
ACCURACY_WEIGHT = 12.0
"""How many answers that belief is worth."""
BLOCK_WEIGHT = 4.0
"""How many answers a verdict on a whole block is worth."""
VOUCHED_PRIOR = -1.0
"""The least prior log-odds of a candidate with a yes for all of it, which cannot be asked about again."""
PULL = 0.65
"""The most log-odds that one vertex's yes adds to a neighbour, and that its no takes away."""

# What a review is for.
CONFIRMED = 0.9
"""The chance of being a match from which a block with answers in its favour counts as confirmed."""
WORTHWHILE = 0.012
"""The least weighted information, in nats, for which a question is advised."""
FURTHER_MATCHES = 0.15
"""How much a match matters once a better one is known, where the best one counts 1."""


class _Answers:
    """The yes and no answers as arrays. A subject is a vertex or whole block that was judged."""

    def __init__(self, judgements: Sequence[Judgement]) -> None:
        reviewers: dict[str, int] = {}
        subjects: dict[object, int] = {}
        self.examples: list[Judgement] = []
        """One judgement of each subject."""
        answers, links = [], []
        for each in judgements:
            if each.answer == "unsure" or not (each.candidates or each.neighbours):
                continue
            subject = subjects.setdefault(
                each.candidates if each.vertex is None else each.vertex, len(subjects)
            )
            if subject == len(self.examples):
                self.examples.append(each)
                links += [(subject, candidate, each.vertex is None) for candidate in each.candidates]
            answers.append(
                (subject, reviewers.setdefault(each.reviewer, len(reviewers)), each.answer == "yes")
            )
        self.reviewers = list(reviewers)
        self.subject, self.reviewer, self.yes = np.array(answers, dtype=np.int64).reshape(-1, 3).T
        self.link_subject, candidate, self.link_whole = np.array(links, dtype=np.int64).reshape(-1, 3).T
        self.candidates, self.link_candidate = np.unique(candidate, return_inverse=True)


def by_posterior(first: FirstRanking, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    """Rank by the chance of being a match, given the answers.

    A yes on a vertex that several candidates share is explained by the best of them, as the other answers
    rank them. It is no evidence for the rest. A no counts against them all.
    """
    lead: Counter[str | None] = Counter()
    for each in judgements:
        if each.vertex is not None and len(each.candidates) > 1:
            lead[each.vertex] += (each.answer == "yes") - (each.answer == "no")
    if not (shared := +lead):
        return _by_posterior(first, judgements, rule)
    others = [each for each in judgements if each.vertex not in shared]
    rank_of = np.argsort(_by_posterior(first, others, rule).order).tolist().__getitem__
    counted = [
        each._replace(candidates=(min(each.candidates, key=rank_of),))
        if each.vertex in shared and each.candidates
        else each
        for each in judgements
    ]
    return replace(_by_posterior(first, counted, rule), counted=counted)


def _by_posterior(first: FirstRanking, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    # Even a reviewer who is said never to be wrong must leave every likelihood above 0.
    accuracy = min(rule.accuracy or ACCURACY, 0.999)
    answers, prior, states = _Answers(judgements), hedged(first), possible_states(first)
    likelihood, said, rates = _fit(answers, prior, states, accuracy, rule.accuracy is None)

    # Given match or no match, how likely each share is, for the candidates with answers.
    joint = likelihood + np.log(states.chance)
    if_match, if_not = (np.logaddexp.reduce(joint[:, states.match == side], axis=1) for side in (1, 0))
    shares = np.exp(joint - np.where(states.match == 1, if_match[:, None], if_not[:, None]))
    evidence = np.zeros(len(prior))
    evidence[answers.candidates] = if_match - if_not
    posterior = prior + evidence + _pull(answers, said, len(prior))
    judged_whole = (answers.link_whole == 1) | (first.region_size is not None)
    vouched = answers.candidates[answers.link_candidate[judged_whole & (said[answers.link_subject] > 0)]]
    posterior[vouched] += np.maximum(VOUCHED_PRIOR - prior[vouched], 0)
    order = np.argsort(-posterior, kind="stable")
    chance = expit(posterior)

    def agenda(reviewer: str) -> Agenda:
        theta, gamma = rates.get(reviewer, (accuracy, 1 - accuracy))
        yes_if = []
        for side in (states.match, 1 - states.match):
            share = states.share @ (states.chance * side)
            share[answers.candidates] = (shares * states.share[answers.candidates]) @ side
            yes_if.append(gamma + (theta - gamma) * share)
        value = _information(chance, *yes_if) / _reluctance(judgements, reviewer, len(prior))
        value = value[order] * _importance(chance[order], first.region_size)
        queue = np.argsort(-value, kind="stable")
        return Agenda(order[queue], value[queue] >= WORTHWHILE)

    confirmed: BoolArray = (evidence > 0) & ((chance >= CONFIRMED) | (first.region_size is not None))
    return Standing(order, on_stated_scale(first, prior, posterior), confirmed, agenda, rates)


def _fit(
    answers: _Answers, prior: FloatArray, states: States, accuracy: float, learn: bool
) -> tuple[FloatArray, FloatArray, dict[str, Rates]]:
    """Log-likelihoods by judged candidate and state, log-likelihood ratios by subject, and the rates."""
    subjects, reviewers = len(answers.examples), len(answers.reviewers)
    whole = answers.link_whole == 1
    of_interest = np.where(
        whole[:, None], states.match, states.share[answers.candidates[answers.link_candidate]]
    )
    log_prior = np.log(states.chance) + prior[answers.candidates, None] * states.match
    cells = (answers.link_candidate[:, None] * len(states.match) + np.arange(len(states.match))).ravel()
    holders = np.bincount(answers.link_subject, minlength=subjects)
    # Column 0 is for a no and column 1 for a yes.
    theta, gamma = (
        np.tile([1 - accuracy, accuracy], (reviewers, 1)),
        np.tile([accuracy, 1 - accuracy], (reviewers, 1)),
    )
    belief = ACCURACY_WEIGHT * theta, ACCURACY_WEIGHT * gamma
    kind = 2 * answers.reviewer + answers.yes
    counted = holders[answers.subject] > 0
    for remaining in range(REVIEWER_FIT_STEPS if learn else 0, -1, -1):
        # Answers that seem worse than a coin are ignored, not reversed.
        strength = np.log(theta / gamma) * (theta[:, 1:] > gamma[:, 1:])
        said = np.bincount(answers.subject, strength.ravel()[kind], subjects)
        ratio = np.exp(np.clip(said[answers.link_subject] * np.where(whole, BLOCK_WEIGHT, 1), -30, 30))[
            :, None
        ]
        fits = of_interest * ratio + (1 - of_interest)
        likelihood = np.bincount(cells, np.log(fits).ravel(), log_prior.size).reshape(log_prior.shape)
        if not remaining:
            break
        joint = log_prior + likelihood
        state = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
        by_link = (state[answers.link_candidate] * of_interest * ratio / fits).sum(axis=1)
        truth = (np.bincount(answers.link_subject, by_link, subjects) / np.maximum(holders, 1))[
            answers.subject
        ]
        theta, gamma = (
            before + np.bincount(kind, weight * counted, 2 * reviewers).reshape(-1, 2)
            for before, weight in zip(belief, (truth, 1 - truth), strict=True)
        )
        theta, gamma = theta / theta.sum(axis=1, keepdims=True), gamma / gamma.sum(axis=1, keepdims=True)
    rates = map(Rates, theta[:, 1].tolist(), gamma[:, 1].tolist())
    return (
        likelihood.astype(np.float64),
        said.astype(np.float64),
        dict(zip(answers.reviewers, rates, strict=True)),
    )


def _pull(answers: _Answers, said: FloatArray, count: int) -> FloatArray:
    """What judged vertices add to their neighbours' log-odds."""
    total = np.zeros(count)
    for judgement, lean in zip(answers.examples, np.tanh(said / 2).tolist(), strict=True):
        if judgement.neighbours:
            total[list(judgement.neighbours)] += lean * PULL * np.array(judgement.closeness)
    # Judged vertices are neighbours of each other too, so their evidence does not simply add up.
    return np.arcsinh(total)


def _information(chance: FloatArray, yes_if_match: FloatArray, yes_if_not: FloatArray) -> FloatArray:
    """The mutual information between one more answer and whether the candidate is a match."""
    yes = np.stack([chance * yes_if_match + (1 - chance) * yes_if_not, yes_if_match, yes_if_not])
    overall, if_match, if_not = -yes * np.log(yes) - (1 - yes) * np.log1p(-yes)
    return np.asarray(overall - chance * if_match - (1 - chance) * if_not)


def _importance(chance_by_rank: FloatArray, region_size: int | None) -> FloatArray:
    """How much it matters to know about each place of the ranking."""
    rank = np.arange(1, len(chance_by_rank) + 1)
    if region_size is not None:
        return np.asarray(2 * FURTHER_MATCHES / (1 + (rank / region_size) ** 2))
    none_above = np.cumprod(np.concatenate([[1.0], 1 - chance_by_rank[:-1]]))
    return np.asarray(np.maximum(none_above, FURTHER_MATCHES) / np.sqrt(rank))


def _reluctance(judgements: Sequence[Judgement], reviewer: str, count: int) -> IntArray:
    """Grows with each vertex of a candidate that this reviewer could not judge."""
    skipped = [
        candidate
        for each in judgements
        if each.answer == "unsure" and each.reviewer == reviewer
        for candidate in each.candidates
    ]
    return 1 + np.bincount(np.array(skipped, dtype=np.int64), minlength=count)
