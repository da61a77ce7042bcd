"""Put the candidates of a search in one order, with their probabilities."""

import numpy as np

from ...model.text import counted, listed
from ..deltas.default import DefaultDelta
from ..nominate.ranking import rank
from .candidates import Candidate, Proposal, Tier
from .compare import KINDS
from .notation import Pattern
from .occurrences import Occurrences
from .words import differences

_EQUAL = 0.5
"""Two places fit equally if their costs are this close, in nats."""


def in_order(proposal: Proposal) -> Occurrences:
    """The aligned place, the exact occurrences and the close fits; then the rest by the default Δ.

    Communities go by the default Δ throughout, since a copy of one's edges need not be a community.
    """
    ranking = rank(proposal.examples, proposal.candidates, DefaultDelta(proposal.vertex_settings))
    ranked = [proposal.candidates[place] for place in ranking.order.tolist()]
    by_fit = np.array([each.misfit is not None for each in ranked], dtype=bool)
    tiers = np.array([min(each.tier, Tier.BLOCK) for each in ranked], dtype=np.int64)
    if proposal.of_a_kind:
        by_fit[:], tiers[:] = False, Tier.BLOCK
    elif not by_fit.all():
        by_fit &= tiers < Tier.BLOCK
    delta = np.where(by_fit, [each.misfit or 0 for each in ranked], ranking.delta)
    order = np.lexsort((np.where(by_fit, ranking.order, 0), delta.round(9), tiers))[: proposal.top]
    results = [ranked[place] for place in order.tolist()]
    # The two kinds of Δ are on different scales, so a later one is raised to the one before.
    delta = np.maximum.accumulate(delta[order])

    evidence = {} if by_fit.all() else {name: values[order] for name, values in ranking.evidence.items()}
    if any(each.compared for each in results):
        own = {name: np.array([_evidence(each, name) for each in results]) for name in KINDS}
        fitted = [each.compared is not None for each in results]
        evidence |= {name: values for name, values in own.items() if values[fitted].any()}
    features = proposal.settings.features
    listed_sets = {each.members.tobytes() for each in results}
    unlisted = len(proposal.exact_sets - listed_sets)
    equal = _equal_places(proposal, results)
    # A pattern says all that is wanted, where an example is only one case of it.
    certain = [each.exact and isinstance(proposal.examples[each.example].host, Pattern) for each in results]
    return Occurrences(
        [each.members for each in results],
        np.where(
            [each.mapping is None for each in results],
            ranking.closest_example[order],
            [each.example for each in results],
        ).astype(np.int64),
        [each.mapping for each in results],
        np.array([each.exact for each in results], dtype=bool),
        delta,
        np.where(certain, 1, ranking.probability[order]),
        evidence,
        lambda row: (
            differences(compared, results[row].row, features) if (compared := results[row].compared) else ()
        ),
        proposal.all_exact_known and not unlisted,
        equal,
        "; ".join(filter(None, [_used(results), "" if by_fit.all() else ranking.used])),
        _notes(proposal, unlisted, equal),
    )


def _evidence(candidate: Candidate, name: str) -> float:
    compared = candidate.compared
    return (
        float(compared.as_delta(compared.costs[name][candidate.row]))
        if compared
        else 1.0 * (not candidate.exact)
    )


def _equal_places(proposal: Proposal, results: list[Candidate]) -> int:
    def cost(candidate: Candidate) -> float:
        return float(candidate.compared.cost[candidate.row]) if candidate.compared else np.nan

    if not results:
        return 0
    first = results[0]
    return max(
        1,
        sum(
            each.exact == first.exact and bool(abs(cost(each) - cost(first)) <= _EQUAL)
            for each in proposal.places
        ),
    )


def _used(results: list[Candidate]) -> str:
    fits = {each.compared for each in results if each.compared}
    uses = {
        "structure": bool(fits),
        "types": any(each.shape.typed for each in fits),
        "amounts": any(each.worth.edges[:, 1].any() for each in fits),
        "order in time": any(np.isfinite(each.worth.edges[:, 2]).any() for each in fits),
        "properties": any(
            each.worth.edge_values.ours.size + each.worth.vertex_values.ours.size for each in fits
        ),
    }
    return listed([name for name, used in uses.items() if used])


def _notes(proposal: Proposal, unlisted: int, equal: int) -> tuple[str, ...]:
    notes = []
    if unlisted:
        count = ("" if proposal.all_exact_known else "at least ") + counted(unlisted, "more exact occurrence")
        notes.append(
            f"The list leaves out {count}, overlapping these or beyond `top`. Set `exact` to list them."
        )
    if equal > 1:
        notes.append(f"At least {equal:,} places fit as well as the first.")
    return tuple(notes)
