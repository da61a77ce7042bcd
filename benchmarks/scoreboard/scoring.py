"""How a query is scored: that of the default Δ, of a search, and of the simple methods."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subnom_db.engine.calibration.probability import Numbers
from subnom_db.engine.deltas.belief import probability
from subnom_db.engine.deltas.default import as_queried
from subnom_db.engine.deltas.protocol import same_blocks
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.model.graph import Subgraph

from .baselines import BASELINES, pools
from .records import Record, using
from .tasks import RIGHT, Case, Search, Task, cached


@dataclass(frozen=True)
class Outcome:
    """One query. The arrays are its nominations in order."""

    task: str
    has_match: bool
    score: float
    right: np.ndarray
    probability: np.ndarray
    """NaN where none is stated."""


def queries(
    distance: np.ndarray, eligible: np.ndarray, together: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each query, the rows and columns of its nominations, best first. Ties fall at random."""
    distance = np.where(eligible, distance, np.inf).round(9)
    luck = np.random.default_rng(distance.size).random(distance.shape[1])
    for rows in [distance.argmin(axis=0)] if together else np.indices(distance.shape)[0]:
        columns = np.lexsort((luck, distance[rows, np.arange(len(rows))]))
        columns = columns[eligible.all(axis=0)[columns] if together else eligible[rows[0], columns]]
        yield rows[columns], columns


def score(measure: str, truth: np.ndarray) -> float:
    """Of one query, from the truth of its nominations in order. At best 1."""
    right = truth >= RIGHT
    if measure == "no match" or not len(truth):
        return 0.0
    if measure == "first":
        return float(right[0])
    if measure == "precision":
        return float((np.cumsum(right) / np.arange(1, len(right) + 1))[right].sum() / max(right.sum(), 1))
    count = int(measure.removeprefix("F1 at "))
    return float((2 * truth / (1 + truth))[:count].sum() / count)


def outcomes(record: Record, numbers: Numbers) -> Iterator[Outcome]:
    """For each query, its nominations in the order that `nominate` gives them."""
    measured = as_queried(record.measured, numbers)
    weights = measured.weights(numbers)
    chance = probability(measured, weights, numbers)
    for cells in queries(measured.delta(weights), measured.eligible, record.together):
        if len(truth := record.truth[cells]):
            value = score(record.task.measure, truth)
            yield Outcome(record.task.name, record.has_match, value, truth >= RIGHT, chance[cells])


def search_outcomes(task: Task, numbers: Numbers) -> Iterator[Outcome]:
    """Each search is run in full with these numbers.

    Where nothing was planted, an exact copy that chance put there is still right, so it is left out.
    """
    for search in task.cases():
        with using(numbers):
            found = find_occurrences(search.examples, search.scope, search.settings, top=search.top)
        has_match = task.measure != "no match"
        rows = np.flatnonzero(has_match | ~found.exact)
        blocks = [Subgraph(search.scope.host, found.members[row]) for row in rows]
        truth = search.among(blocks).truth[0] if blocks else np.zeros(0)
        yield Outcome(
            task.name, has_match, score(task.measure, truth), truth >= RIGHT, found.probability[rows]
        )


def best_baseline(task: Task) -> tuple[str, np.ndarray]:
    """The simple method that does best on this task, and its score in each query.

    A method scores 0 in a query to which it does not apply.
    """

    def scores() -> list[dict[str, list[float]]]:
        each = _search_scores if task.is_search else _scores
        return [each(case, task.measure) for case in task.cases() if task.is_search or case.candidates]

    by_case = cached(f"baselines/{task.name}", scores)
    found = defaultdict(list)
    for name in dict.fromkeys(name for scored in by_case for name in scored):
        for scored in by_case:
            found[name] += scored.get(name, [0.0] * len(scored.get("size", [0])))
    name = max(found, key=lambda name: sum(found[name]))
    return name, np.array(found[name])


def _scores(case: Case, measure: str) -> dict[str, list[float]]:
    eligible = ~same_blocks(case.examples, case.candidates)
    return {
        name: [score(measure, case.truth[at]) for at in queries(distance, eligible, case.together)]
        for name, baseline in BASELINES.items()
        if (distance := baseline(case)) is not None
    }


def _search_scores(search: Search, measure: str) -> dict[str, list[float]]:
    """Each way to find candidates, with each way to rank them."""
    found = {}
    for pool, candidates in pools(search).items():
        case = search.among(candidates)
        if len(candidates) == 1:
            found[pool] = [score(measure, case.truth[0])]
        elif (case.truth >= RIGHT).any():
            found |= {f"{pool}, by {name}": values for name, values in _scores(case, measure).items()}
    return found or {"none finds a match": [0.0]}
