"""The default review rule against the paper's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.evaluate.measures import jaccard_distances
from subnom_db.engine.evaluate.tasks import hsbm_task
from subnom_db.engine.nominate.ranking import Ranking, rank, rank_each
from subnom_db.engine.nominate.vertices import rank_vertices
from subnom_db.engine.partition.estimate import estimate_hierarchy
from subnom_db.engine.review.simulate import SimulatedReviewer, simulate_review, simulate_vertex_review
from subnom_db.engine.review.theorem import plan
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.verdicts import Rule

from .harness import Table
from .scoreboard.connectomes import regions

ACCURACIES = (1.0, 0.8)
BUDGET, SHOWN = 16, (1, 2, 4, 8, 16)
# The rule's constants were chosen on draws 0 to 11, and on subject A.
DRAWS, SCALE, SCANS = range(2000, 2008), 0.4, ("B1", "B2")
SIDES = (("left", "right"), ("right", "left"))
REPEATS, THEOREM_DRAWS = 2, 1_000


@dataclass(frozen=True)
class Case:
    group: object
    """Cases of one draw, or of one region, are not independent."""
    example: Subgraph
    truth: Subgraph
    ranked: Sequence[Subgraph]
    probability: np.ndarray
    estimated: bool


def run() -> Iterator[Table]:
    yield from _against_the_paper()
    yield _vertices()
    yield _theorem()


def _against_the_paper() -> Iterator[Table]:
    tasks = {
        "HSBM": _hsbm(1.0, estimated=False),
        f"HSBM at {SCALE} of its size, estimated blocks": _hsbm(SCALE, estimated=True),
        "BNU1, estimated top level": _bnu1("top"),
        "BNU1, estimated leaves": _bnu1("leaves"),
        "BNU1, true regions, no coordinates": _bnu1("given", coordinates=False),
    }
    summary, curves = [], []
    for name, stream in tasks.items():
        cases = list(stream) * REPEATS
        (default, advice), (paper, _) = _first_place(cases, Rule()), _first_place(cases, Rule("paper"))
        groups = np.unique([str(case.group) for case in cases], return_inverse=True)[1]
        misses = [1 - each[:, ACCURACIES.index(0.8), 16].mean() for each in (default, paper)]
        worst = [_worst(default - other, groups) for other in (default[:, :, :1], paper)]
        summary.append([name, len(cases), *worst, *misses, misses[0] / misses[1], advice])
        for column, accuracy in enumerate(ACCURACIES):
            ours, theirs = default[:, column].mean(axis=0), paper[:, column].mean(axis=0)
            cells = [f"{ours[budget]:.2f} / {theirs[budget]:.2f}" for budget in SHOWN]
            curves.append([name, f"{accuracy:.0%}", f"{ours[0]:.2f}", *cells])
    yield Table(
        "The default rule against no review and Definition 2.8",
        f"HSBM: {len(DRAWS)} draws of the paper's model, with each block of the "
        "example's motif in turn as the one true block. BNU1: both scans of subject B, each region of 10 or "
        "more vertices sought in the other hemisphere. Each is reviewed twice. "
        "The right block is the one with the largest "
        "Jaccard overlap with the truth. First rankings are by the default Δ. The rule was "
        "tuned on other draws and on subject A, and its handling of close rivals after one look at B. "
        "A shortfall is the default's largest in the chance of first "
        "place, over reviewers right 100 and 80% of the time and every budget from 1 to 16, with its "
        "standard error over draws or regions. Misses are for an 80% reviewer and 16 questions; the target "
        "for their ratio is at most 0.5. The last column gives, for that reviewer, the median number of "
        "questions until stopping is advised (at most 16), and the chance of first place then.",
        [
            *("Task", "Reviews", "Shortfall from no review", "Shortfall from Definition 2.8"),
            *("Misses, default", "Misses, Definition 2.8", "Ratio", "At the advice to stop"),
        ],
        summary,
    )
    yield Table(
        "The chance of first place, by number of questions",
        "Default / Definition 2.8, on the same reviews. Definition 2.8 asks about one random vertex of each "
        "block from the top down, and starts again at the top when the blocks run out.",
        ["Task", "Reviewer is right", "No review", *map(str, SHOWN)],
        curves,
    )


def _first_place(cases: Sequence[Case], rule: Rule) -> tuple[np.ndarray, str]:
    """Whether the right block is first, by case, accuracy and budget; and how the advice to stop fares."""
    first, stops = np.zeros((len(cases), len(ACCURACIES), BUDGET + 1)), []
    for number, case in enumerate(cases):
        distance = jaccard_distances(case.truth.members, [block.members for block in case.ranked])
        for column, accuracy in enumerate(ACCURACIES):
            reviewer = SimulatedReviewer(case.truth.ids, accuracy, 1 - accuracy, seed=2 * number)
            purity = {"example_size": case.example.size, "estimated": case.estimated}
            course = simulate_review(
                case.ranked, case.probability, reviewer, BUDGET, rule, seed=2 * number + 1, **purity
            )
            tops = [course.order(budget)[0] for budget in range(BUDGET + 1)]
            first[number, column] = distance[tops] == distance.min()
            if accuracy == 0.8:
                stop = BUDGET if course.advised_stop is None else course.advised_stop
                stops.append((stop, first[number, column, stop]))
    questions, right = zip(*stops, strict=True)
    return first, f"{np.median(questions):g} questions, {np.mean(right):.2f}"


def _worst(gain: np.ndarray, groups: np.ndarray) -> str:
    gain = gain.reshape(len(gain), -1)
    worst = gain[:, gain.mean(axis=0).argmin()]
    error = np.sqrt((np.bincount(groups, worst - worst.mean()) ** 2).sum()) / len(worst)
    return f"{-worst.mean():.3f} ± {error:.3f}" if worst.mean() < 0 else "none"


def _hsbm(scale: float, *, estimated: bool) -> Iterator[Case]:
    for seed in DRAWS:
        task = hsbm_task(seed, scale=scale)
        (query,) = task.cases
        blocks = _estimate(task.scope, 1) if estimated else task.blocks
        apart = jaccard_distances(query.example.members, [block.members for block in blocks]) >= 0.5
        blocks = [block for block, keep in zip(blocks, apart, strict=True) if keep]
        ranking = rank([query.example], blocks, make_delta("default"))
        yield from (_case(seed, query.example, truth, blocks, ranking, estimated) for truth in query.truths)


def _bnu1(kind: str, coordinates: bool = True) -> Iterator[Case]:
    for scan in SCANS:
        for sides in SIDES:
            task = regions(scan, scan, sides)
            scope = task.candidates[0].parent
            blocks = task.candidates if kind == "given" else _estimate(scope, 1 if kind == "top" else None)
            rankings = rank_each(
                task.examples, blocks, make_delta("default", DeltaSettings(use_coordinates=coordinates))
            )
            for example, truth, ranking in zip(task.examples, task.truth, rankings, strict=True):
                match = task.candidates[truth.argmax()]
                yield _case(example.path[-1], example, match, blocks, ranking, kind != "given")


def _case(
    group: object,
    example: Subgraph,
    truth: Subgraph,
    blocks: Sequence[Subgraph],
    ranking: Ranking,
    estimated: bool,
) -> Case:
    return Case(group, example, truth, [blocks[i] for i in ranking.order], ranking.probability, estimated)


def _estimate(scope: Subgraph, depth: int | None) -> list[Subgraph]:
    hierarchy = estimate_hierarchy(scope, depth=depth)
    leaves = [path for path in hierarchy.blocks if path and not hierarchy.children(path)]
    return [Subgraph(scope.host, hierarchy.blocks[path], scope, path) for path in leaves]


def _theorem() -> Table:
    ties, rng = 10, np.random.default_rng(0)
    graph = Graph.from_adjacency(np.zeros((2 * ties, 2 * ties)))
    blocks = [Subgraph(graph, np.array([vertex])) for vertex in range(2 * ties)]
    rows = []
    for name, budget, top, p, q in [
        ("i", 4, 3, 0, 0),
        ("ii, t + h ≤ c", 4, 3, 0.3, 0),
        ("ii, t + h > c", 6, 7, 0.3, 0),
        ("iii, t + h ≤ c, t ≤ h", 3, 5, 0.2, 0.3),
        ("iii, t + h > c, t ≤ h", 5, 7, 0.2, 0.3),
        ("iii, t + h ≤ c, t > h", 6, 2, 0.2, 0.3),
        ("iii, t + h > c, t > h", 8, 3, 0.2, 0.3),
    ]:
        misses = 0
        for number in range(THEOREM_DRAWS):
            true = number % ties
            reviewer = SimulatedReviewer(blocks[true].ids, 1 - p, q, int(rng.integers(2**32)))
            course = simulate_review(blocks, np.full(len(blocks), 0.5), reviewer, budget, Rule("paper"))
            misses += true not in course.order()[:top]
        rows.append([name, budget, top, p, q, plan(ties, budget, top, p, q).miss, misses / THEOREM_DRAWS])
    return Table(
        "Theorem 2.1 against simulation",
        f"The chance of a miss among c = {ties} ties in a list of {2 * ties}, from {THEOREM_DRAWS:,} reviews "
        "under Definition 2.8 for each case. The standard error is at most 0.016.",
        ["Case", "t", "h", "p", "q", "Theorem", "Simulated"],
        rows,
    )


def _vertices() -> Table:
    task, shown = regions(SCANS[0], SCANS[0]), (0, 4, 8, 16)
    scope, settings = task.candidates[0].parent, DeltaSettings(use_coordinates=False)
    rankings = [rank_vertices([example], scope, settings).vertices for example in task.examples]
    rows = []
    for accuracy in ACCURACIES:
        shares = []
        for seed in range(4 * len(rankings)):
            query = seed % len(rankings)
            truth, size = task.candidates[task.truth[query].argmax()], task.examples[query].size
            ranked = rankings[query][: max(100, 5 * size)]
            reviewer = SimulatedReviewer(truth.ids, accuracy, 1 - accuracy, seed)
            course = simulate_vertex_review(scope.host, ranked, size, reviewer, BUDGET)
            shares.append(
                [np.isin(ranked[course.order(n)[: truth.size]], truth.members).mean() for n in shown]
            )
        rows.append([f"{accuracy:.0%}", *(f"{share:.2f}" for share in np.mean(shares, axis=0))])
    return Table(
        "Rankings of vertices",
        "The share of the true region among the top |region| vertices, by number of questions. Scan 1 "
        f"of subject B without coordinates, {len(rankings)} regions, four reviewers each.",
        ["Reviewer is right", *map(str, shown)],
        rows,
    )
