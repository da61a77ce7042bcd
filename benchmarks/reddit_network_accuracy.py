"""The Graph Matching Network against the default, and Figure 11's experiment."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from subnom_db.engine.calibration.probability import probability_from_delta
from subnom_db.engine.limits import NETWORK_VERTICES
from subnom_db.engine.reddit.network import NetworkDelta
from subnom_db.engine.reddit.paper_graph import block_graph
from subnom_db.engine.review.simulate import SimulatedReviewer, simulate_review
from subnom_db.model.arrays import FloatArray
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.verdicts import Rule

from .harness import Table
from .reddit_cases import TEST_MONTHS, disguised, months, outcomes, profiles, top

STEPS = (0, 100, 300)
QUESTIONS = 8
RUNS = 10
# θ, γ and the rule.
REVIEWERS = ((1.0, 0.0, "paper"), (0.9, 0.1, "paper"), (0.75, 0.25, "paper"), (0.75, 0.25, "bayes"))


def _reviewed(
    deltas: Sequence[FloatArray], truths: Sequence[int], theta: float, gamma: float, rule: str
) -> list[int]:
    """The right subreddit's rank after each run.

    A simulated reviewer sees only membership, so blocks are stand-ins.
    """
    host = Graph.from_adjacency(np.zeros((2 * QUESTIONS * QUESTIONS,) * 2))
    blocks = [Subgraph(host, members) for members in np.arange(host.n_vertices).reshape(-1, QUESTIONS)]
    ranks = []
    for query, (delta, truth) in enumerate(zip(deltas, truths, strict=True)):
        place = int((delta <= delta[truth]).sum()) - 1
        if place >= len(blocks):
            ranks += [place + 1] * RUNS
            continue
        everyone, size = np.ones((1, len(delta)), dtype=bool), np.array([NETWORK_VERTICES])
        chances = np.sort(probability_from_delta("network", delta[None], everyone, size)[0])[::-1]
        for seed in range(query * RUNS, (query + 1) * RUNS):
            reviewer = SimulatedReviewer(blocks[place].ids, theta, gamma, seed)
            course = simulate_review(
                blocks, chances[: len(blocks)], reviewer, QUESTIONS, Rule(rule), seed=seed
            )
            ranks.append(course.order().tolist().index(place) + 1)
    return ranks


def _shares(ranks: Sequence[int], counts: Sequence[int]) -> list[float]:
    return [float(np.mean(np.array(ranks) <= count)) for count in counts]


def _default() -> list[object]:
    start = time.process_time()
    periods_read = {name: profiles(name, found) for name, found in months().items()}
    prepared = time.process_time() - start
    later = {name: profiles(name, disguised(months()[name])) for _, name in TEST_MONTHS}
    start, results = time.process_time(), []
    for earlier, name in TEST_MONTHS:
        history = [periods_read[each] for each in reversed(periods_read) if each < earlier]
        results += outcomes(periods_read[earlier], later[name], history)
    return ["Default", *(top(results, count) for count in (1, 2, 8)), time.process_time() - start, prepared]


def run() -> Iterator[Table]:
    months()
    with threadpool_limits(1):
        comparison, network, start = [_default()], NetworkDelta(), time.process_time()
        graphs = {
            month: {
                name: network.describe(Subgraph.whole(block_graph((month, name), records)))
                for name, records in found.items()
            }
            for month, found in months().items()
        }
        prepared = time.process_time() - start
        taught = [found for month, found in graphs.items() if month <= TEST_MONTHS[0][0]]
        names = sorted({name for found in taught for name in found})
        training = network.train([[found[name] for found in taught if name in found] for name in names])
        figure, trained = [], 0.0
        for before, steps in zip((0, *STEPS), STEPS, strict=False):
            start = time.process_time()
            list(islice(training, steps - before))
            trained += time.process_time() - start
            start, deltas, truths = time.process_time(), [], []
            for earlier, later in TEST_MONTHS:
                kept = [name for name in graphs[earlier] if name in graphs[later]]
                deltas += list(
                    network.compare(
                        [graphs[earlier][name] for name in kept], list(graphs[later].values())
                    ).delta
                )
                truths += [list(graphs[later]).index(name) for name in kept]
            spent = trained + time.process_time() - start
            ranks = [int((delta <= delta[truth]).sum()) for delta, truth in zip(deltas, truths, strict=True)]
            comparison.append([f"Network, {steps} steps", *_shares(ranks, (1, 2, 8)), spent, prepared])
            reviewed = [ranks, *(_reviewed(deltas, truths, *reviewer) for reviewer in REVIEWERS)]
            figure.append(
                [steps, *(" / ".join(f"{share:.2f}" for share in _shares(each, (2, 8))) for each in reviewed)]
            )
    yield Table(
        "The default against the network",
        "year2016, April to May and May to June, with new names and accounts. The network trains on "
        "January to April. It sees only the paper's graph, which in this data has no reply trees. CPU "
        "seconds on one core. Preparing is done once for all six months: profiles, which a load stores, or "
        "graphs.",
        ["Δ", "Top 1", "Top 2", "Top 8", "Training and all queries, s", "Preparing blocks, s"],
        comparison,
    )
    yield Table(
        "Figure 11",
        f"Top 2 / top 8 of the same queries after {QUESTIONS} questions to a simulated reviewer VN(θ, 1 − "
        f"γ), over {RUNS} runs. Answers are applied by the paper's Definition 2.8, and in the last column "
        "by the default rule.",
        [
            "Training steps",
            "No reviewer",
            *(
                f"VN({theta:g}, {1 - gamma:g}){', default rule' * (rule == 'bayes')}"
                for theta, gamma, rule in REVIEWERS
            ),
        ],
        figure,
    )
