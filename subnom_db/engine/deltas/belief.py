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
    return probability_of(terms, numbers["default"], readings.delta(shares), readings.eligible)


def probability_terms(readings: Readings, shares: Mapping[str, FloatArray]) -> Terms:
    """Each ground has a weight, and these add up to 1. A term named `ground: sign` counts only in favour."""
    facts, delta, by_kind = readings.facts, readings.delta(shares), readings.by_kind
    closeness = _closeness(delta)
    lead = _lead_over_second(closeness, readings.eligible)
    if FIT in by_kind:
        return {
            "fit": np.ones(1),
            "fit: beyond chance": by_kind[FIT].signs["beyond chance"],
            "lead over the second": lead,
            "lead over the median": _lead_over_median(closeness, readings.eligible),
        }
    aligned = readings.aligned(shares)[:, None]
    # The other evidence is a second opinion on where an alignment points.
    others = {kind: share for kind, share in shares.items() if kind not in _ALIGNMENTS}
    second_opinion = _closeness(readings.delta({k: s / sum(others.values()) for k, s in others.items()}))
    pairings = [by_kind[kind].delta for kind in (GraphMatching.name, Neighbourhoods.name) if kind in by_kind]
    unlike = np.maximum(delta, np.min([np.ones_like(delta), *pairings], axis=0))
    copy = (1 - aligned) * np.maximum(1 - unlike / COPY_BELOW, 0)
    alike = 1 - aligned - copy
    # A place that was cut to fit an alignment covers it by construction.
    placed, cut_to_fit = aligned * (1 - facts["searched"]), aligned * facts["searched"]
    ties = sum(shares[k][:, None] * by_kind[k].signs["ties agree"] for k in _ALIGNMENTS if k in by_kind)
    return {
        "aligned": aligned,
        "aligned: closeness": placed * closeness,
        "aligned: lead": placed * lead,
        "aligned: small example": -aligned * facts["size"],
        "aligned: ties agree": np.asarray(ties),
        "searched": cut_to_fit,
        "searched: second opinion": cut_to_fit * second_opinion,
        "copy": copy,
        "alike": alike,
        "alike: closeness within one graph": alike * facts["same graph"] * _levelled(closeness),
        "lead over the second": alike * lead,
        "lead over the median": (1 - copy) * _lead_over_median(second_opinion, readings.eligible),
    }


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
