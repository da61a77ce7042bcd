"""Fits the model of the default Δ to records: first the shares of the evidence, then the probability."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from subnom_db.engine.calibration.probability import Numbers, Terms
from subnom_db.engine.context.alignment import CONNECTIONS, POSITIONS
from subnom_db.engine.deltas.belief import probability, probability_terms
from subnom_db.engine.deltas.default import COSTLY, DefaultDelta, unsettled
from subnom_db.engine.deltas.found import FIT
from subnom_db.engine.deltas.model import Readings
from subnom_db.engine.kernels.logistic import fit_logistic
from subnom_db.engine.nominate.ordering import merged_order

from .records import Outcome, Record, queries, score
from .tasks import RIGHT

KINDS = [evidence.name for evidence in DefaultDelta.evidence]
RIVALS = 40
NOMINATIONS = 8
SHARE_DOUBT, SIGN_DOUBT, PROBABILITY_DOUBT = 2.0, 1.0, 3.0
# Before any data, a sign counts for its evidence, and what the user chose or loaded counts for much.
SIGN_PRIOR = 1.0
PRIORS = {
    "features": 3,
    "same vertices": 3,
    "neighbourhoods": 3,
    "amounts": 3,
    "block model: fits a large block": 2,
}
# A query with no match weighs more, since being sure of a wrong answer is the worse mistake.
UNLISTED_WEIGHT, NO_MATCH_WEIGHT, AMONG_FEW_WEIGHT = 1.5, 5.0, 0.5
CONSTANTS = ("constant", "aligned", "searched", "alike", FIT)


def fit(records: Sequence[Record]) -> dict[str, dict[str, float]]:
    records = [part for record in records for part in record.parts]
    numbers = {f"trust {kind}": fit_trust(records, kind) for kind in (POSITIONS, CONNECTIONS)}
    numbers["share"] = fit_shares(records)
    return numbers | {"default": fit_probability(records, numbers)}


def as_queried(record: Record, numbers: Numbers) -> Readings:
    """Without the costly evidence where a query would not have read it."""
    found, costly = record.readings, [evidence.name for evidence in COSTLY]
    cheap = {kind: reading for kind, reading in found.by_kind.items() if kind not in costly}
    wanted = unsettled(replace(found, by_kind=cheap), numbers)
    spared = {k: replace(r, applies=r.applies & wanted) for k, r in found.by_kind.items() if k in costly}
    return replace(found, by_kind=cheap | spared)


def fit_trust(records: Sequence[Record], kind: str) -> dict[str, float]:
    """The chance that an alignment puts the example on its match. It is none in an unrelated graph."""
    rows, outcomes = [], []
    for record in records:
        if (reading := record.readings.by_kind.get(kind)) is None:
            continue
        unrelated = record.measure == "no match" and not record.readings.facts["same graph"].any()
        if unrelated or (record.has_match and record.precedence is None):
            for row in np.flatnonzero(reading.applies):
                first = np.where(record.readings.eligible[row], reading.delta[row], 2).argmin()
                rows.append(
                    {"constant": 1.0} | {name: each[row, first] for name, each in reading.signs.items()}
                )
                outcomes.append(record.right[row, first])
    return fit_named(rows, outcomes, 1.0, lambda name: name != "constant") if rows else {}


def fit_shares(records: Sequence[Record]) -> dict[str, float]:
    """So that a match is likely to be drawn first, by the softmax of the weighted logs."""
    terms, logs, right, weights = zip(*_contests(records), strict=True)
    names = sorted({name for each in terms for name in each})
    design = np.array([[each.get(name, 0.0) for name in names] for each in terms])
    owner = np.array([[name.split(":")[0] == kind for kind in KINDS] for name in names], dtype=float)
    applies = np.array([[kind in each for kind in KINDS] for each in terms])
    logs, right, weights = np.array(logs), np.array(right), np.array(weights)
    absent = np.where(np.isnan(logs[:, :, 0]), -np.inf, 0)
    logs = np.nan_to_num(logs)
    is_sign = np.array([":" in name for name in names])
    prior = np.r_[[PRIORS.get(name, SIGN_PRIOR * (":" in name)) for name in names], np.ones(len(KINDS))]
    doubt = np.r_[np.where(is_sign, SIGN_DOUBT, SHARE_DOUBT), np.full(len(KINDS), SHARE_DOUBT)]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(np.where(applies, (design * values[: len(names)]) @ owner, -np.inf), axis=1)
        # Each kind has a scale of its own, which ends up in its share.
        strength = shares * np.exp(values[len(names) :])
        scores = absent - np.einsum("qck,qk->qc", logs, strength)
        among_right = np.where(right, scores, -np.inf)
        misfit = logsumexp(scores, axis=1) - logsumexp(among_right, axis=1)
        by_score = weights[:, None] * (softmax(scores, axis=1) - softmax(among_right, axis=1))
        by_scale = -np.einsum("qc,qck->qk", by_score, logs) * strength
        by_gate = by_scale - shares * by_scale.sum(axis=1, keepdims=True)
        slope = np.r_[((by_gate @ owner.T) * design).sum(axis=0), by_scale.sum(axis=0)]
        away = (values - prior) / doubt
        return weights @ misfit + away @ away / 2, slope + away / doubt

    bounds = [(0 if sign else None, None) for sign in is_sign] + [(None, None)] * len(KINDS)
    values = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    fitted = values[: len(names)] + ~is_sign * (owner @ values[len(names) :])
    return dict(zip(names, fitted.tolist(), strict=True))


def _contests(records: Sequence[Record]) -> Iterator[tuple[dict, np.ndarray, np.ndarray, float]]:
    """Each example's matches and nearest rivals. Every task weighs the same."""
    records = [record for record in records if record.has_match and FIT not in record.readings.by_kind]
    counts = Counter(record.task for record in records for _ in record.truth)
    for record in records:
        readings = record.readings
        terms = {kind: readings.share_terms(kind) for kind in readings.by_kind}
        for row in np.flatnonzero(record.right.any(axis=1)):
            kinds = [
                k
                for k, each in readings.by_kind.items()
                if np.broadcast_to(each.applies, len(record.truth))[row]
            ]
            logs = np.zeros((record.truth.shape[1], len(KINDS)))
            for kind in kinds:
                logs[:, KINDS.index(kind)] = readings.by_kind[kind].logs[row]
            ranks = logs[:, [KINDS.index(kind) for kind in kinds]].argsort(axis=0).argsort(axis=0).min(axis=1)
            order = np.argsort(ranks, kind="stable")
            order, right = order[readings.eligible[row, order]], record.right[row]
            if record.measure == "first":
                first = order[right[order]][:1]
                contests = [np.r_[first, order[order != first]][:RIVALS]]
            else:
                contests = [np.r_[match, order[~right[order]]][:RIVALS] for match in order[right[order]][:3]]
            for columns in contests:
                padding = RIVALS - len(columns)
                yield (
                    {name: values[row] for kind in kinds for name, values in terms[kind].items()},
                    np.pad(logs[columns], ((0, padding), (0, 0)), constant_values=np.nan),
                    np.pad(right[columns], (0, padding)),
                    40 / counts[record.task] / len(contests),
                )


def fit_probability(records: Sequence[Record], numbers: Numbers) -> dict[str, float]:
    """On the first nominations of each query, and a few of the rest. Tasks weigh the same, unless tiny."""
    weighed = [(r, UNLISTED_WEIGHT if r.unlisted else 1 if r.has_match else NO_MATCH_WEIGHT) for r in records]
    weighed += [(record, AMONG_FEW_WEIGHT) for record in _among_few(records)]
    counts = Counter(
        (r.task, r.unlisted) for r, _ in weighed for _ in range(1 if r.together else len(r.truth))
    )
    rows, outcomes, weights = [], [], []
    for record, weight in weighed:
        readings = as_queried(record, numbers)
        shares = readings.shares(numbers)
        terms = probability_terms(readings, shares)
        each = weight * 40 / max(counts[record.task, record.unlisted], 20)
        for at in queries(readings.delta(shares), readings.eligible, record.together):
            ranks = np.unique(np.geomspace(1, max(len(at[0]), 1), NOMINATIONS).astype(int))[: len(at[0])] - 1
            cells = at[0][ranks], at[1][ranks]
            rows += rows_at(terms, cells, record.truth.shape)
            outcomes += record.right[cells].tolist()
            weights += (each * np.where(ranks, 0.25, 1)).tolist()
    return fit_named(rows, outcomes, np.array(weights), is_favourable)


def _among_few(records: Sequence[Record]) -> Iterator[Record]:
    """Queries with one to five of their candidates, half of them with a match."""
    rng = np.random.default_rng(0)
    for record in records:
        if record.unlisted:
            rows, matches = len(record.truth), record.truth >= RIGHT
            luck = rng.random(matches.shape) + ~record.readings.eligible
            luck[np.arange(rows), matches.argmax(axis=1)] -= 2 * (rng.random(rows) < 0.5)
            kept = luck.argsort(axis=1).argsort(axis=1) < rng.choice([1, 1, 2, 3, 5], (rows, 1))
            readings = replace(record.readings, eligible=kept)
            yield replace(record, task=f"{record.task}, among few", readings=readings, unlisted=False)


def is_favourable(term: str) -> bool:
    """Whether a term may only count for a match: signs, closeness, nearness and leads."""
    return any(part in term for part in (":", "closeness", "nearness", "lead"))


def rows_at(terms: Terms, cells, shape) -> list[dict[str, float]]:
    columns = [np.broadcast_to(values, shape)[cells].tolist() for values in terms.values()]
    return [dict(zip(terms, row, strict=True)) for row in zip(*columns, strict=True)]


def fit_named(rows, outcomes, weights, rises) -> dict[str, float]:
    """Logistic regression on named terms. Those whose name `rises` cannot count against a match."""
    names = sorted({name for row in rows for name in row})
    design = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    bounds = [(0 if rises(name) else None, None) for name in names]
    doubt = np.array([10 if name in CONSTANTS else PROBABILITY_DOUBT for name in names])
    fitted = fit_logistic(design, np.array(outcomes), weights=weights, prior_sd=doubt, bounds=bounds)
    return dict(zip(names, fitted.tolist(), strict=True))


def outcomes(record: Record, numbers: Numbers) -> Iterator[Outcome]:
    """For each query, its nominations in the order that `nominate` gives them."""
    for parts in zip(*(_nominations(part, numbers) for part in record.parts), strict=True):
        truth, chance, exact, precedence = np.hstack(parts)
        order = np.arange(len(truth))
        if record.precedence is not None:
            order = merged_order(precedence, [part[1] for part in parts])
        if len(order):
            value = score(record.measure, truth[order]) if record.has_match else 0
            right = truth[order] >= RIGHT
            yield Outcome(record.task, record.has_match, value, right, chance[order], exact[order[0]] > 0)


def _nominations(record: Record, numbers: Numbers) -> Iterator[np.ndarray]:
    """For each query, four rows: the truth, the probability, whether it is exact, and the precedence."""
    readings = as_queried(record, numbers)
    shares = readings.shares(numbers)
    exact = readings.by_kind[FIT].signs["exact"] if FIT in readings.by_kind else 0
    precedence = 0 if record.precedence is None else record.precedence
    table = np.array(
        np.broadcast_arrays(record.truth, probability(readings, shares, numbers), exact, precedence)
    )
    for rows, columns in queries(readings.delta(shares), readings.eligible, record.together):
        yield table[:, rows, columns]
