"""Fits the default Δ to records: the trust in alignments, the weights, and the probability."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from subnom_db.engine.calibration.probability import Numbers, Terms
from subnom_db.engine.context.alignment import CONNECTIONS, POSITIONS
from subnom_db.engine.deltas.belief import probability_terms
from subnom_db.engine.deltas.default import DefaultDelta, as_queried
from subnom_db.engine.deltas.found import FIT
from subnom_db.engine.kernels.logistic import fit_conditional_logit, fit_logistic

from .records import FitRecord, Record, all_fits, all_records
from .scoring import queries
from .tasks import RIGHT

RIVALS = 15
"""Each match is set against this many of the wrong candidates that some kind of evidence likes best."""
NOMINATIONS = 8
"""The probability is fitted on this many rows of each ranking, most of them near the top."""
TASK_WEIGHT = 40
"""Every task weighs as much as this many queries, whatever its size."""
PRIOR_SD = 3.0
# Before any data, every kind of evidence counts, and what the user chose or loaded counts for more.
PRIOR_WEIGHT = 1.0
PRIOR_WEIGHTS = dict.fromkeys(
    ["features", "same vertices", "neighbourhoods", "amounts", "partner types"], 5.0
)
PRIOR_WEIGHTS |= {POSITIONS: 10.0, CONNECTIONS: 10.0, "block model: fits a large block": 5.0}
LEAST_WEIGHT = 0.1
# A query with no match weighs more, since being sure of a wrong answer is the worse mistake.
UNLISTED_WEIGHT, NO_MATCH_WEIGHT, AMONG_FEW_WEIGHT = 1.5, 8.0, 0.5


def fit_without(family: str | None) -> dict[str, dict[str, float]]:
    """On every family of the scoreboard but this one."""
    fits = [each for each in all_fits() if each.family != family]
    return fit([each for each in all_records() if each.family != family]) | {
        FIT: fit_search_probability(fits)
    }


def fit(records: Sequence[Record]) -> dict[str, dict[str, float]]:
    numbers = fit_ranking(records)
    return numbers | {"default": fit_probability(records, numbers)}


def fit_ranking(records: Sequence[Record]) -> dict[str, dict[str, float]]:
    numbers = {f"trust {kind}": fit_trust(records, kind) for kind in (POSITIONS, CONNECTIONS)}
    return numbers | {"weight": fit_weights(records, numbers)}


def fit_trust(records: Sequence[Record], kind: str) -> dict[str, float]:
    """The chance that an alignment puts the example on its match. It is none in an unrelated graph."""
    rows, outcomes = [], []
    for record in records:
        measured = record.measured
        if record.task.is_search or kind not in measured.by_kind:
            continue
        if record.has_match or not (record.unlisted or measured.facts["same graph"].any()):
            applies = np.flatnonzero(measured.by_kind[kind].applies)
            first = np.where(measured.eligible, measured.by_kind[kind].delta, 2).argmin(axis=1)
            rows += rows_at({"constant": 1.0, **measured.signs(kind)}, applies, len(first))
            outcomes += record.right[applies, first[applies]].tolist()
    return fit_named(rows, outcomes, 1.0, lambda name: name != "constant") if rows else {}


def fit_weights(records: Sequence[Record], numbers: Numbers) -> dict[str, float]:
    """So that a match is likely to be chosen from among its rivals."""
    contests, weights = zip(*_contests(records, numbers), strict=True)
    kinds = [kind.name for kind in DefaultDelta.evidence]
    names = sorted({*kinds, *(name for contest in contests for name in contest)})
    nothing = np.zeros(RIVALS)
    fitted = fit_conditional_logit(
        [np.column_stack([each.get(name, nothing) for name in names]) for each in contests],
        weights=np.array(weights),
        prior=np.array([PRIOR_WEIGHTS.get(name, PRIOR_WEIGHT) for name in names]),
        prior_sd=PRIOR_SD,
        bounds=[(LEAST_WEIGHT * (name in kinds), None) for name in names],
    )
    return dict(zip(names, fitted.tolist(), strict=True))


def _contests(records: Sequence[Record], numbers: Numbers) -> Iterator[tuple[Terms, float]]:
    """For some matches of each example, how much nearer each of its rivals is by each term, and a weight."""
    records = [record for record in records if record.has_match and not record.task.is_search]
    counts = Counter(record.task for record in records for _ in record.truth)
    for record in records:
        measured, terms = record.measured, record.measured.weight_terms(numbers)
        for row in np.flatnonzero(record.right.any(axis=1) & (measured.eligible & ~record.right).any(axis=1)):
            logs = {k: each.logs[row] for k, each in measured.by_kind.items() if terms[k][k][row] > 0}
            best_rank = rankdata(list(logs.values()), axis=1).min(axis=0)
            order = np.argsort(best_rank, kind="stable")
            order = order[measured.eligible[row, order]]
            right = record.right[row, order]
            rivals = np.resize(order[~right], RIVALS)
            matches = order[right][: 1 if record.task.measure == "first" else 3]
            for match in matches:
                gaps = {kind: each[match] - each[rivals] for kind, each in logs.items()}
                contest = {name: gaps[k] * each[row] for k in logs for name, each in terms[k].items()}
                yield contest, TASK_WEIGHT / counts[record.task] / len(matches)


def fit_probability(records: Sequence[Record], numbers: Numbers) -> dict[str, float]:
    """On the first nominations of each query, and a few of the rest. Tasks weigh the same, unless tiny."""
    rows, outcomes, weights = [], [], []
    for record, weight in _weighed(records):
        measured = as_queried(record.measured, numbers)
        evidence_weights = measured.weights(numbers)
        terms = probability_terms(measured, evidence_weights, numbers)
        for at in queries(measured.delta(evidence_weights), measured.eligible, record.together):
            ranks = _ranks_fitted(len(at[0]))
            cells = at[0][ranks], at[1][ranks]
            rows += rows_at(terms, cells, record.truth.shape)
            outcomes += record.right[cells].tolist()
            weights += (weight * np.where(ranks, 0.25, 1)).tolist()
    return fit_named(rows, outcomes, np.array(weights), is_favourable)


def fit_search_probability(fits: Sequence[FitRecord]) -> dict[str, float]:
    """As `fit_probability`, for the places that a search fitted."""
    rows, outcomes, weights, counts = [], [], [], Counter(each.task for each in fits)
    for each in fits:
        ranks = _ranks_fitted(len(each.right))
        weight = TASK_WEIGHT / max(counts[each.task], TASK_WEIGHT / 2)
        weight *= 1 if each.has_match else UNLISTED_WEIGHT
        rows += rows_at(each.terms, ranks, each.right.shape)
        outcomes += each.right[ranks].tolist()
        weights += (weight * np.where(ranks, 0.25, 1)).tolist()
    return fit_named(rows, outcomes, np.array(weights), lambda name: name != "constant")


def _ranks_fitted(count: int) -> np.ndarray:
    return np.unique(np.geomspace(1, max(count, 1), NOMINATIONS).astype(int))[:count] - 1


def _weighed(records: Sequence[Record]) -> list[tuple[Record, float]]:
    """The records, and some of them again among few candidates, with the weight of each one's queries."""
    records = [record for record in records if record.task.all_matches_known]
    weighed = [(r, UNLISTED_WEIGHT if r.unlisted else 1 if r.has_match else NO_MATCH_WEIGHT) for r in records]
    weighed += [(record, AMONG_FEW_WEIGHT) for record in _among_few(records)]
    counts = Counter(
        (r.task, weight) for r, weight in weighed for _ in range(1 if r.together else len(r.truth))
    )
    return [(r, weight * TASK_WEIGHT / max(counts[r.task, weight], TASK_WEIGHT / 2)) for r, weight in weighed]


def _among_few(records: Sequence[Record]) -> Iterator[Record]:
    """Queries with one to five of their candidates, half of them with a match."""
    rng = np.random.default_rng(0)
    for record in records:
        if record.unlisted:
            rows, matches = len(record.truth), record.truth >= RIGHT
            luck = rng.random(matches.shape) + ~record.measured.eligible
            luck[np.arange(rows), matches.argmax(axis=1)] -= 2 * (rng.random(rows) < 0.5)
            kept = luck.argsort(axis=1).argsort(axis=1) < rng.choice([1, 1, 2, 3, 5], (rows, 1))
            yield replace(record, measured=replace(record.measured, eligible=kept), unlisted=False)


def is_favourable(term: str) -> bool:
    """Whether a term may only count for a match: signs, closeness, nearness and leads."""
    return any(part in term for part in (":", "closeness", "nearness", "lead", "copy"))


def rows_at(terms: Terms, cells, shape) -> list[dict[str, float]]:
    columns = [np.broadcast_to(values, shape)[cells].tolist() for values in terms.values()]
    return [dict(zip(terms, row, strict=True)) for row in zip(*columns, strict=True)]


def fit_named(rows, outcomes, weights, rises: Callable[[str], bool]) -> dict[str, float]:
    """Logistic regression on named terms. Those whose name `rises` cannot count against a match."""
    names = sorted({name for row in rows for name in row})
    design = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    bounds = [(0 if rises(name) else None, None) for name in names]
    # A constant is given more room than a slope.
    prior_sd = np.array([PRIOR_SD * (1 if rises(name) else 3) for name in names])
    fitted = fit_logistic(design, np.array(outcomes), weights=weights, prior_sd=prior_sd, bounds=bounds)
    return dict(zip(names, fitted.tolist(), strict=True))
