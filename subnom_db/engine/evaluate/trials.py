"""Run queries with known answers, and score each Δ, review and baseline on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from ...model.errors import InputError, LimitError
from ...model.graph import Subgraph
from ...model.limits import MAX_TRIALS
from ...model.progress import progress
from ...model.requests import DeltaSettings
from ...model.verdicts import Rule
from ...parallel import parallel_map
from ..deltas.protocol import Delta
from ..deltas.registry import make_delta
from ..nominate.ranking import Ranking, rank_each
from ..partition.estimate import cut_at, estimate_hierarchy
from ..review.simulate import Reviewer, SimulatedReview, simulate_review, simulate_vertex_review
from .measures import BlockScorer, TrialOutcome, VertexScorer, jaccard_distances
from .results import CHANCE, Evaluation
from .reviews import reviewed
from .settings import EvaluationSettings
from .tasks import Task, TrialCase, hsbm_task

VERTICES = "vertices"

DeltaMaker: TypeAlias = Callable[[str, DeltaSettings], Delta[Any]]


def evaluate_hsbm(
    trials: int = 20, settings: EvaluationSettings | None = None, *, truth: str = "motif", scale: float = 1.0
) -> Evaluation:
    """Measure one query on each of several draws of the paper's hierarchical stochastic block model.

    Parameters
    ----------
    trials
        How many graphs to draw.
    settings
        What to compare, and how to score it.
    truth
        "motif" takes every block of the example's motif as right, and "twin" block 9 alone.
    scale
        The size of the graphs, as a share of the paper's.

    Returns
    -------
    Evaluation
        Each measure of each scheme, beside chance and size alone: see its `rows` and `estimate`.

    Examples
    --------
    >>> from subnom_db import EvaluationSettings, evaluate_hsbm
    >>> evaluation = evaluate_hsbm(2, EvaluationSettings(deltas=["size"]), scale=0.2)
    >>> len(evaluation.values("size", "top 1"))
    2

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks", section 3.1.
    """
    if not 1 <= trials <= MAX_TRIALS:
        raise (LimitError if trials > 1 else InputError)(f"The trials must number 1 to {MAX_TRIALS:,}.")
    settings = settings or EvaluationSettings()
    seeds = np.random.SeedSequence(settings.seed).generate_state(trials).tolist()
    done = []
    with progress("Evaluating", trials) as advance:
        for evaluation in parallel_map(partial(_hsbm_trial, settings, truth, scale), seeds):
            done.append(evaluation)
            advance(1)
    return pooled(done)


def evaluate_task(
    task: Task, settings: EvaluationSettings | None = None, make: DeltaMaker = make_delta
) -> Evaluation:
    settings = settings or EvaluationSettings()
    if task.standalone and (settings.vertices or settings.blocks != "given"):
        raise InputError("Each block here is a graph of its own, so only the given blocks can be ranked.")
    if settings.vertices:
        return pooled(parallel_map(partial(_vertex_trial, task.scope, settings), task.cases))
    names = dict.fromkeys([*settings.deltas, "size"])
    deltas = {name: make(name, _delta_settings(settings)) for name in names}
    if settings.blocks == "given":
        return _block_trial(task, task.blocks, deltas, settings)
    if settings.blocks == "grown":
        return pooled(_block_trial(one, grown, deltas, settings) for one, grown in _grown(task, settings))
    estimated = _estimated(task.scope, settings)
    evaluation = _block_trial(task, estimated, deltas, settings)
    return replace(evaluation, rand_indices=[rand_index(task.blocks, estimated)])


def pooled(evaluations: Iterable[Evaluation]) -> Evaluation:
    outcomes: dict[str, list[TrialOutcome]] = defaultdict(list)
    indices: list[float] = []
    for evaluation in evaluations:
        indices += evaluation.rand_indices
        for scheme, found in evaluation.outcomes.items():
            outcomes[scheme] += found
    return Evaluation(dict(outcomes), indices)


def rand_index(true: Sequence[Subgraph], estimated: Sequence[Subgraph]) -> float:
    """The adjusted Rand index of two sets of disjoint blocks, on the vertices that the true ones hold."""
    from sklearn.metrics import adjusted_rand_score

    labels = np.full((2, true[0].host.n_vertices), -1)
    for row, blocks in zip(labels, (true, estimated), strict=True):
        for label, block in enumerate(blocks):
            row[block.members] = label
    return float(adjusted_rand_score(*labels[:, labels[0] >= 0]))


def _hsbm_trial(settings: EvaluationSettings, truth: str, scale: float, seed: int) -> Evaluation:
    return evaluate_task(hsbm_task(seed, truth, scale), replace(settings, seed=seed))


def _delta_settings(settings: EvaluationSettings) -> DeltaSettings:
    return DeltaSettings(settings.seed, settings.features, settings.use_coordinates)


def _estimated(scope: Subgraph, settings: EvaluationSettings) -> list[Subgraph]:
    hierarchy = estimate_hierarchy(
        scope,
        settings.blocks,
        seed=settings.seed,
        depth=settings.level,
        parts=settings.parts,
        coordinates=settings.append_coordinates,
    )
    paths = cut_at(hierarchy, settings.level)
    return [Subgraph(scope.host, hierarchy.blocks[path], scope, path) for path in paths]


def _grown(task: Task, settings: EvaluationSettings) -> Iterator[tuple[Task, list[Subgraph]]]:
    from ..nominate.search import copy_search

    for case in task.cases:
        yield (
            replace(task, cases=[case]),
            [*copy_search([case.example], task.scope, _delta_settings(settings)).candidates],
        )


def _block_trial(
    task: Task, candidates: Sequence[Subgraph], deltas: dict[str, Delta[Any]], settings: EvaluationSettings
) -> Evaluation:
    examples = [case.example for case in task.cases]
    rankings = {name: rank_each(examples, candidates, delta) for name, delta in deltas.items()}
    return pooled(
        _score_blocks(case, task, candidates, {name: each[n] for name, each in rankings.items()}, settings)
        for n, case in enumerate(task.cases)
    )


def _score_blocks(
    case: TrialCase,
    task: Task,
    candidates: Sequence[Subgraph],
    rankings: dict[str, Ranking],
    settings: EvaluationSettings,
) -> Evaluation:
    eligible = np.ones(len(candidates), dtype=bool)
    if task.scope.host is case.example.host:
        # An estimate of the example is the example: finding it is neither right nor wrong.
        eligible = jaccard_distances(case.example.members, [block.members for block in candidates]) >= 0.5
    blocks, place = list(compress(candidates, eligible)), eligible.cumsum() - 1
    scorer = BlockScorer(task.positions(blocks), task.positions(case.truths), settings)
    outcomes = {}
    for name, ranking in rankings.items():
        kept = eligible[ranking.order]
        order = place[ranking.order[kept]]
        outcomes[name] = scorer.score(order)
        if name == settings.deltas[0]:
            review = partial(
                simulate_review,
                [blocks[i] for i in order],
                ranking.probability[kept],
                example_size=case.example.size,
                estimated=settings.blocks != "given",
            )
            outcomes |= reviewed(name, case, review, scorer, order, settings)
    outcomes[CHANCE] = scorer.chance()
    return Evaluation({name: [outcome] for name, outcome in outcomes.items()})


def _vertex_trial(scope: Subgraph, settings: EvaluationSettings, case: TrialCase) -> Evaluation:
    from ..nominate.vertices import rank_vertices

    ranked = rank_vertices([case.example], scope, _delta_settings(settings)).vertices
    scorer, order = (
        VertexScorer(ranked, [truth.members for truth in case.truths], settings),
        np.arange(len(ranked)),
    )

    def review(reviewer: Reviewer, budget: int, rule: Rule, seed: int) -> SimulatedReview:
        return simulate_vertex_review(scope.host, ranked, case.example.size, reviewer, budget, rule)

    outcomes = {
        VERTICES: scorer.score(order),
        **reviewed(VERTICES, case, review, scorer, order, settings),
    }
    outcomes[CHANCE] = scorer.chance()
    return Evaluation({name: [outcome] for name, outcome in outcomes.items()})
