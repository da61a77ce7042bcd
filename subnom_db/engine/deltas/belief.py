"""The probability of the default Δ's nominations: one logistic model of four grounds for a match.

A candidate is believed because an alignment points to it, because it is a copy, because a search fitted it
beyond chance, or because it is more alike than its rivals. The last is judged against those rivals, since a
Δ that is small in one kind of data is large in another.
"""

from collections.abc import Mapping

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ..calibration.probability import Numbers, Terms, crowd, probability_of
from ..context.alignment import CONNECTIONS, POSITIONS
from .evidence.copies import COPY_BELOW, GraphMatching
from .evidence.edges import Neighbourhoods
from .found import FIT
from .model import Readings

_ALIGNMENTS = POSITIONS, CONNECTIONS


def probability(readings: Readings, shares: Mapping[str, FloatArray], numbers: Numbers) -> FloatArray:
    """(examples, candidates): the chance that the candidate is a match of the example."""
    terms = probability_terms(readings, shares)
    way = readings.by_kind[CONNECTIONS].way if CONNECTIONS in readings.by_kind else 1
    return probability_of(terms, numbers["default"], readings.delta(shares), readings.eligible, way)


def probability_terms(readings: Readings, shares: Mapping[str, FloatArray]) -> Terms:
    """Each ground has a weight, and these add up to 1. A term named `ground: sign` counts only in favour."""
    facts, delta, eligible = readings.facts, readings.delta(shares), readings.eligible
    closeness = _closeness(delta)
    lead = _lead_over_second(closeness, eligible)
    if FIT in readings.by_kind:
        return {
            "fit": np.ones(1),
            "fit: beyond chance": readings.by_kind[FIT].signs["beyond chance"],
            "lead over the second": lead,
            "lead over the median": _lead_over_median(closeness, eligible),
        }
    alignments = {kind: share for kind, share in shares.items() if kind in _ALIGNMENTS}
    aligned, covered = readings.aligned(shares)[:, None], _closeness(_mean_delta(readings, alignments))
    # The other evidence is a second opinion on where an alignment points.
    others = {kind: share for kind, share in shares.items() if kind not in _ALIGNMENTS}
    second_opinion = _closeness(readings.delta({k: s / sum(others.values()) for k, s in others.items()}))
    copy = (1 - aligned) * np.maximum(1 - np.maximum(delta, _delta_as_copy(readings)) / COPY_BELOW, 0)
    alike = 1 - aligned - copy
    # A place that was cut to fit an alignment covers it by construction.
    cut_to_fit = aligned * facts["searched"]

    def sign(name: str) -> FloatArray:
        return np.asarray(
            sum(s[:, None] * readings.by_kind[k].signs.get(name, 0) for k, s in alignments.items())
        )

    return {
        "aligned": aligned,
        "aligned: covered": (aligned - cut_to_fit) * covered,
        "aligned: small example": -aligned * facts["size"],
        **{f"aligned: {name}": sign(name) for name in ("sure of its vertices", "ties agree")},
        "searched": cut_to_fit,
        "searched: second opinion": cut_to_fit * second_opinion,
        "copy": copy,
        "alike": alike,
        "alike: closeness within one graph": alike * facts["same graph"] * _levelled(closeness),
        "lead over the second": alike * lead,
        "lead over the median": (1 - copy) * _lead_over_median(second_opinion, eligible),
    }


def _mean_delta(readings: Readings, shares: Mapping[str, FloatArray]) -> FloatArray:
    total = sum(shares.values(), 1e-12)
    return np.asarray(
        sum((share / total)[:, None] * readings.by_kind[k].delta for k, share in shares.items())
    )


def _delta_as_copy(readings: Readings) -> FloatArray:
    """The share of the edges, or of the typed neighbourhoods, that differ."""
    matched, hashed = (readings.by_kind.get(kind) for kind in (GraphMatching.name, Neighbourhoods.name))
    return np.asarray(np.minimum(matched.delta if matched else 1, np.sqrt(hashed.delta) if hashed else 1))


def _closeness(delta: FloatArray) -> FloatArray:
    """On a scale of log-odds, so that differences tell at both ends. It is 0 for a Δ of a half."""
    found: FloatArray = np.log((1.1 - delta) / (delta + 0.1))
    return found


def _lead_over_second(closeness: FloatArray, eligible: BoolArray) -> FloatArray:
    """0 for all but the first. A lone candidate is set against a Δ of a half."""
    rivals = np.c_[np.where(eligible, closeness, -np.inf), np.full(len(closeness), -np.inf)]
    second = np.partition(rivals, -2, axis=1)[:, -2:-1]
    found: FloatArray = np.tanh(np.maximum(closeness - np.nan_to_num(second, neginf=0), 0))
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
