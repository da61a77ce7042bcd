"""Put the candidates of a search in one order, with their probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.text import counted, listed
from ..deltas.default import DefaultDelta
from ..deltas.fits import FitDelta
from ..patterns.compare import KINDS
from ..patterns.occurrences import Occurrences
from ..patterns.sketch import PatternGraph
from .candidates import Candidate, Proposal, Tier
from .ranking import rank

_EQUAL = 0.5
"""Two places fit equally if their costs are this close, in nats."""


class Part(NamedTuple):
    """Candidates that one Δ compares with each other."""

    delta: type[DefaultDelta]
    candidates: list[Candidate]
    precedence: IntArray
    """For each candidate. The lower comes first, whatever its probability."""


def parts_of(proposal: Proposal) -> list[Part]:
    """The fits, which keep the search's own Δ, and the regions, which the default Δ compares.

    A community's candidates are all regions, since a copy of its edges need not be a community.
    """
    if proposal.of_a_kind:
        return [Part(DefaultDelta, proposal.candidates, np.full(len(proposal.candidates), Tier.CLOSE))]
    kinds: dict[type[DefaultDelta], list[Candidate]] = {FitDelta: [], DefaultDelta: []}
    for each in proposal.candidates:
        kinds[DefaultDelta if each.misfit is None or each.tier == Tier.ALIGNED else FitDelta].append(each)
    return [
        Part(delta, candidates, np.minimum([each.tier for each in candidates], Tier.CLOSE))
        for delta, candidates in kinds.items()
    ]


def merged_order(precedence: IntArray, probabilities: Sequence[FloatArray]) -> IntArray:
    """For several rankings laid end to end: the likeliest first, with each ranking still in its own order."""
    chances = np.concatenate([np.minimum.accumulate(each) for each in probabilities])
    order: IntArray = np.lexsort((-chances, precedence))
    return order


def in_order(proposal: Proposal) -> Occurrences:
    """The aligned place, the exact occurrences, and then fits and regions by their probability."""
    parts = parts_of(proposal)
    rankings = [rank(proposal.examples, p.candidates, p.delta(proposal.vertex_settings)) for p in parts]
    ranked = [part.candidates[n] for part, each in zip(parts, rankings, strict=True) for n in each.order]
    precedence = np.concatenate([p.precedence[each.order] for p, each in zip(parts, rankings, strict=True)])
    order = merged_order(precedence, [each.probability for each in rankings])[: proposal.top]
    results = [ranked[place] for place in order.tolist()]

    def column(name: str) -> FloatArray:
        values: FloatArray = np.concatenate([getattr(each, name) for each in rankings])[order]
        return values

    regions = rankings[-1]
    fits = len(ranked) - len(regions.order)
    has_regions = bool((order >= fits).any())
    unmeasured = np.full(fits, np.nan)
    evidence = {name: np.r_[unmeasured, own][order] for name, own in regions.evidence.items() if has_regions}
    if any(each.compared for each in results):
        own = {name: np.array([_evidence(each, name) for each in results]) for name in KINDS}
        fitted = [each.compared is not None for each in results]
        evidence |= {name: values for name, values in own.items() if (values[fitted] > 0).any()}
    features = proposal.settings.features
    listed_sets = {each.members.tobytes() for each in results}
    unlisted = len(proposal.exact_sets - listed_sets)
    equal = _equal_places(proposal, results)
    # A pattern says all that is wanted, where an example is only one case of it.
    certain = [
        each.exact and isinstance(proposal.examples[each.example].host, PatternGraph) for each in results
    ]
    probability = np.where(certain, 1, column("probability"))
    # An exact copy is a match by any reading, so a low number would only say that such copies are common.
    common = np.array([each.exact for each in results], dtype=bool) & (probability < 0.5)
    return Occurrences(
        [each.members for each in results],
        np.where(
            [each.mapping is None for each in results],
            column("closest_example"),
            [each.example for each in results],
        ).astype(np.int64),
        [each.mapping for each in results],
        np.array([each.exact for each in results], dtype=bool),
        # The two kinds of Δ are on different scales, so a later one is raised to the one before.
        np.maximum.accumulate(column("delta")),
        np.where(common, np.nan, probability),
        evidence,
        lambda row: results[row].differences(features),
        proposal.all_exact_known and not unlisted,
        equal,
        "; ".join(filter(None, [_used(results), regions.used if has_regions else ""])),
        _notes(proposal, unlisted, equal, common=bool(common.any())),
        [each.edges for each in results],
    )


def _evidence(candidate: Candidate, name: str) -> float:
    if (compared := candidate.compared) is None:
        return 0 if candidate.exact else np.nan
    return float(compared.as_delta(compared.costs[name][candidate.row]))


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
        "amounts": any(each.ratios.edges[:, 1].any() for each in fits),
        "order in time": any(np.isfinite(each.ratios.edges[:, 2]).any() for each in fits),
        "properties": any(
            each.ratios.edge_values.ours.size + each.ratios.vertex_values.ours.size for each in fits
        ),
    }
    return listed([name for name, used in uses.items() if used])


def _notes(proposal: Proposal, unlisted: int, equal: int, *, common: bool) -> tuple[str, ...]:
    notes = []
    if unlisted:
        count = ("" if proposal.all_exact_known else "at least ") + counted(unlisted, "more exact occurrence")
        notes.append(
            f"The list leaves out {count}, overlapping these or beyond `top`. Set `exact` to list them."
        )
    if equal > 1:
        notes.append(f"At least {equal:,} places fit as well as the first.")
    if common:
        notes.append(
            "Exact copies have no probability where chance alone would put such copies in this graph."
        )
    return tuple(notes)
