"""The probability of the default Δ's nominations: one logistic model, of what the query itself can check.

A Δ that is small in one kind of data is large in another, so few terms read it as it stands. Most set a
candidate against something from the same query:

- The other candidates are decoys, whose median shows what chance gives here.
- The second candidate is a second solution, and so is the mirror image of an alignment.
- In reverse, a counterpart must point back to the example, and a copy must be closer to no other candidate.
"""

from collections.abc import Mapping

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ..calibration.probability import Numbers, Terms, crowd, probability_of
from ..context.alignment import CONNECTIONS, POSITIONS
from .evidence.copies import COPY_BELOW, GraphMatching
from .evidence.edges import Neighbourhoods
from .evidence.partners import PartnerTypes, SharedPartners
from .evidence.surroundings import Role
from .evidence.values import SameVertices
from .model import SETTLED, Measurements, Weights

# Two Δs of copies that differ by this much, about one edge in fifty, are as good as equal.
_COPY_NOISE = 0.02


def probability(measured: Measurements, weights: Weights, numbers: Numbers) -> FloatArray:
    """(examples, candidates): the chance that the candidate is a match of the example."""
    terms = probability_terms(measured, weights, numbers)
    way = measured.by_kind[CONNECTIONS].way if CONNECTIONS in measured.by_kind else 1
    return probability_of(terms, numbers["default"], measured.delta(weights), measured.eligible, way)


def probability_terms(measured: Measurements, weights: Weights, numbers: Numbers) -> Terms:
    """A term named `ground: sign` can only count in favour, and only as far as its ground applies."""
    facts, eligible, delta = measured.facts, measured.eligible, measured.delta(weights)
    alignments = {kind: weight for kind, weight in weights.items() if kind in (POSITIONS, CONNECTIONS)}
    others = {kind: weight for kind, weight in weights.items() if kind not in alignments}
    second_opinion = measured.delta(others)
    missed = _mean({kind: measured.by_kind[kind].delta for kind in alignments}, weights)
    aligned = np.minimum(1, measured.aligned(numbers) / SETTLED)[:, None]
    unaligned = 1 - aligned
    # A place that was cut to fit an alignment covers most of it by construction, so is judged apart.
    cut_to_fit = aligned * facts["searched"]
    # Among the blocks beside the example, a match is another of its kind, and there can be many.
    of_a_kind = unaligned * facts["same graph"] * (1 - facts["two sides"])
    profiles = [kind for kind in (SharedPartners.name, PartnerTypes.name) if kind in weights]
    mutual = _mean({kind: measured.by_kind[kind].mutual for kind in profiles}, weights)
    copy = unaligned * _copy(measured, delta)
    # The median is judged without the alignments, as a second opinion on where they point.
    leads = standing(delta, second_opinion, eligible)
    return {
        "constant": np.ones(1),
        "few rivals": 1 - crowd(eligible),
        # A copy is one however many others there are.
        **{name: (1 - copy) * lead for name, lead in leads.items()},
        "aligned": aligned - cut_to_fit,
        "aligned: covered": (aligned - cut_to_fit) * _closeness(missed),
        "aligned: small example": -(aligned - cut_to_fit) * facts["size"],
        "aligned: like role": aligned * _agreement(measured, Role.name),
        "searched": cut_to_fit,
        "searched: covered": cut_to_fit * _closeness(missed),
        "searched: close by the others": cut_to_fit * _closeness(second_opinion),
        "one graph: mutual": unaligned * facts["same graph"] * np.sqrt(mutual),
        "key: same vertices": _agreement(measured, SameVertices.name),
        "copy": copy,
        "of a kind: closeness": of_a_kind * _levelled(_closeness(delta)),
    }


def standing(delta: FloatArray, second_opinion: FloatArray, eligible: BoolArray) -> Terms:
    """How far each candidate stands out from its rivals, by two Δs."""
    return {
        "lead over the second": _lead(_closeness(delta), eligible).clip(0),
        "lead over the median": _lead_over_median(_closeness(second_opinion), eligible),
    }


def _mean(values: Mapping[str, FloatArray | float], weights: Weights) -> FloatArray:
    """The weighted mean of some kinds' values, or 0 where none of them applies."""
    total = sum((weights[kind] for kind in values), np.full(1, 1e-12))
    return sum(((weights[kind] / total)[:, None] * each for kind, each in values.items()), np.zeros((1, 1)))


def _agreement(measured: Measurements, kind: str) -> FloatArray:
    """One minus the Δ by one kind of evidence. What was not measured adds nothing."""
    if kind not in measured.by_kind:
        return np.zeros((1, 1))
    return np.nan_to_num(1 - measured.by_kind[kind].reported)


def _copy(measured: Measurements, delta: FloatArray) -> FloatArray:
    """1 for an exact copy, and 0 once `COPY_BELOW` of the edges or of the typed neighbourhoods differ.

    It is less for a candidate that is closer still to another, as one scan is to those of its own strain.
    """
    matched, hashed = (1 - _agreement(measured, kind) for kind in (GraphMatching.name, Neighbourhoods.name))
    differing = np.minimum(matched, np.sqrt(hashed))
    rival = measured.by_kind[GraphMatching.name].rival if GraphMatching.name in measured.by_kind else 1
    unrivalled = np.minimum(1, (rival + _COPY_NOISE) / (differing + _COPY_NOISE)) ** 2
    found: FloatArray = unrivalled * np.maximum(1 - np.maximum(delta, differing) / COPY_BELOW, 0)
    return found


def _closeness(delta: FloatArray) -> FloatArray:
    """On a scale of log-odds, so that differences tell at both ends. It is 0 for a Δ of a half."""
    found: FloatArray = np.log((1.1 - delta) / (delta + 0.1))
    return found


def _lead(closeness: FloatArray, eligible: BoolArray) -> FloatArray:
    """From -1 to 1, over the best of the other candidates. A lone one is set against a Δ of a half."""
    rivals = np.c_[np.where(eligible, closeness, -np.inf), np.full(len(closeness), -np.inf)]
    second, best = np.split(np.nan_to_num(np.partition(rivals, -2, axis=1)[:, -2:], neginf=0), 2, axis=1)
    is_best = closeness >= rivals.max(axis=1, keepdims=True)
    found: FloatArray = np.tanh(closeness - np.where(is_best, second, best))
    return found


def _lead_over_median(closeness: FloatArray, eligible: BoolArray) -> FloatArray:
    """The median of a few rivals is drawn towards a Δ of a half."""
    rows = zip(closeness, eligible, strict=True)
    median = np.array([[np.median(row[kept]) if kept.any() else 0.0] for row, kept in rows])
    return _levelled(closeness - crowd(eligible) * median)


def _levelled(values: FloatArray) -> FloatArray:
    """So that no one term can make the model sure."""
    found: FloatArray = 2 * np.tanh(values / 2)
    return found
