"""Reviews without a person or a database: simulated reviewers, and any Python function as a reviewer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.verdicts import Answer, Rule, parse_answer
from .records import FirstRanking, Judgement, Standing
from .rules import choose_question, replay
from .structure import asking_order, pull_of

Reviewer = Callable[[str], bool | str | None]
"""Takes a vertex id. Returns True, False or None (unsure), or the answer as a word."""

_NAME = "automatic"


class SimulatedReviewer:
    """Definition 2.7: says yes with chance `theta` to a vertex in `truth`, and `gamma` to any other."""

    def __init__(self, truth: Iterable[str], theta: float = 1.0, gamma: float = 0.0, seed: int = 0) -> None:
        if not (0 <= theta <= 1 and 0 <= gamma <= 1):
            raise InputError(f"θ and γ are chances, from 0 to 1; got {theta} and {gamma}.")
        self.truth, self.theta, self.gamma = frozenset(truth), theta, gamma
        self._rng = np.random.default_rng(seed)

    def __call__(self, vertex: str) -> bool:
        return bool(self._rng.random() < (self.theta if vertex in self.truth else self.gamma))


@dataclass(frozen=True)
class SimulatedReview:
    """How a review went."""

    standings: list[Standing]
    """Before any question, and after each."""
    log: list[Judgement]
    advised_stop: int | None
    """How many questions had been asked when the rule first advised stopping."""

    def order(self, questions: int | None = None) -> IntArray:
        """Places in the first ranking, best first, after that many questions or at the end."""
        return self.standings[-1 if questions is None else min(questions, len(self.log))].order


def simulate_review(
    ranked: Sequence[Subgraph],
    probability: FloatArray,
    reviewer: Reviewer,
    budget: int,
    rule: Rule | None = None,
    *,
    example_size: int | None = None,
    estimated: bool = False,
    seed: int = 0,
) -> SimulatedReview:
    """Review a ranking of blocks in memory, by questions about their vertices.

    Parameters
    ----------
    ranked
        The blocks, best first.
    probability
        The chance that each is a match.
    reviewer
        Takes a vertex id, and returns True, False or None (unsure). See `SimulatedReviewer`.
    budget
        The most questions to ask.
    rule
        How answers change the ranking. By default the Bayesian rule.
    example_size, estimated
        The size of the example, and whether the blocks were estimated. By these the default rule judges how
        pure the blocks are.
    seed
        The paper's rules ask about a vertex of the block that is drawn at random.

    Returns
    -------
    SimulatedReview
        The answers, and the `order` after each.

    Examples
    --------
    >>> graph = Graph.from_adjacency(np.zeros((20, 20)))
    >>> blocks = [Subgraph(graph, np.arange(10)), Subgraph(graph, np.arange(10, 20))]
    >>> simulate_review(blocks, np.array([0.6, 0.4]), SimulatedReviewer(blocks[1].ids), 4).order().tolist()
    [1, 0]

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks", section 2.4.
    """
    rule, rng = rule or Rule(), np.random.default_rng(seed)
    holders: dict[str, tuple[int, ...]] = {}
    for candidate, block in enumerate(ranked):
        for vertex in block.ids.tolist():
            holders[vertex] = (*holders.get(vertex, ()), candidate)

    @cache
    def members(candidate: int) -> list[str]:
        block = ranked[candidate]
        if rule.name == "bayes":
            return list(block.ids[asking_order(block.graph, estimated=estimated)])
        return list(rng.permutation(block.ids))

    def judge(vertex: str, answer: Answer) -> Judgement:
        return Judgement(_NAME, vertex, answer, holders[vertex])

    ratio = None if example_size is None else example_size / np.maximum([block.size for block in ranked], 1)
    first = FirstRanking(np.asarray(probability, dtype=np.float64), size_ratio=ratio, estimated=estimated)
    return _run(first, members, judge, reviewer, budget, rule)


def simulate_vertex_review(
    graph: Graph,
    ranked: IntArray,
    region_size: int,
    reviewer: Reviewer,
    budget: int,
    rule: Rule | None = None,
) -> SimulatedReview:
    """The same for vertices, given as positions in `graph`, of which `region_size` are wanted."""
    place_of = {vertex: place for place, vertex in enumerate(graph.ids[ranked].tolist())}

    def judge(vertex: str, answer: Answer) -> Judgement:
        place = place_of[vertex]
        return Judgement(_NAME, vertex, answer, (place,), *pull_of(graph, ranked[place], place_of.get))

    def members(candidate: int) -> list[str]:
        return [graph.ids[ranked[candidate]]]

    first = FirstRanking.of_vertices(len(ranked), region_size)
    return _run(first, members, judge, reviewer, budget, rule or Rule())


def _run(
    first: FirstRanking,
    members: Callable[[int], Iterable[str]],
    judge: Callable[[str, Answer], Judgement],
    reviewer: Reviewer,
    budget: int,
    rule: Rule,
) -> SimulatedReview:
    log: list[Judgement] = []
    standings, advised_stop = [replay(first, log, rule)], None
    while len(log) < budget:
        choice = choose_question(standings[-1], log, _NAME, members)
        if advised_stop is None and not (choice and choice.worthwhile):
            advised_stop = len(log)
        if choice is None:
            break
        log.append(judge(choice.vertex, parse_answer(reviewer(choice.vertex))))
        standings.append(replay(first, log, rule))
    return SimulatedReview(standings, log, advised_stop)
