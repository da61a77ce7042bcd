"""How many of a group's other members `expand` finds, whether its chances hold, and its speed."""

import time
from functools import cache

import numpy as np

from subnom_db.engine.expand.expand import expand, expansion_from
from subnom_db.engine.fitted import NUMBERS
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph

from .expansion_cases import FAMILIES, WITHOUT_GROUP, Baselines, baselines_of, found_share, tasks
from .harness import Table
from .refit.expansion import refit, sample_of, stranger_samples
from .scoreboard.records import cached

SEED, ANSWERS = 7, 15
QUERIES = {
    "email": 90,
    "amazon": 300,
    "laundering": 160,
    "co-authors": 150,
    "polblogs": 20,
    "planted cases": 15,
}


def run():
    ranking, chances = [], []
    for family, names in FAMILIES.items():
        for name in names:
            samples, simple = measured(family, name)
            shipped, left_out = (expansions(samples, numbers) for numbers in (NUMBERS, without(family)))
            ranking.append([name, len(samples), *ranking_cells(samples, shipped, left_out, simple)])
            chances.append([name, *chance_cells(samples, left_out)])
    yield Table(
        "The other members among as many top vertices",
        "From 5 members; 4 in the laundering and planted cases; 3 in amazon, football, worm, co-authors, "
        "the planted roles and the antennal lobe, whose queries come with the data. The co-authors, the "
        "block models and what is planted are made up. `expand` was fitted on other draws of members in "
        "these graphs, so the figure to expect on new data is the one with the graph's family left out of "
        f"every fit. The simple methods are: {', '.join(Baselines.NAMES)}. The last two columns compare the "
        "left-out figure with the best of them, by the standard error of the difference and by the ratio "
        "of their misses.",
        [
            "Graph",
            "Queries",
            "expand",
            "Family left out",
            "Best simple method",
            "Its share",
            "Noise",
            "Misses",
        ],
        ranking,
    )
    yield Table(
        "Chances and sizes, with the family left out",
        "The same queries. For two ranges of the probability, the rows in it and the share that belong. "
        "The Brier score is the squared error of the probabilities, summed over a query's rows and divided "
        "by the members to be found: saying 0 for all would score 1. A range for the size is given unless "
        "the members are no closer than strangers can be. Its width is the median of its top over its "
        "bottom.",
        [
            "Graph",
            "0.9 to 1",
            "Belong",
            "0.5 to 0.9",
            "Belong",
            "Brier",
            "Range given",
            "Holds the size",
            "Width",
        ],
        chances,
    )
    yield no_group()
    yield review()
    yield speed()


@cache
def without(family):
    return refit(left_out=family)


def measured(family, name):
    """The evidence for each query, and the share that each simple method finds."""

    def measure():
        queries = list(tasks(name, QUERIES.get(name, 40), 0 if family == "cell types" else SEED))
        simple = [
            [found_share(order, group, members) for order in baselines_of(graph, features).orders(members)]
            for graph, group, members, features in queries
        ]
        return [sample_of(family, name, task) for task in queries], np.array(simple)

    return cached(f"expansion of {name}", measure)


def expansions(samples, numbers):
    return [
        expansion_from(each.evidence, each.members, np.arange(len(each.evidence.degree)), numbers, 0)
        for each in samples
    ]


def ranking_cells(samples, shipped, left_out, simple):
    ours, honest = (
        np.array([found_share(one.order, s.group, s.members) for one, s in zip(found, samples, strict=True)])
        for found in (shipped, left_out)
    )
    best = simple.mean(axis=0).argmax()
    theirs, noise = simple[:, best].mean(), (honest - simple[:, best]).std() / len(samples) ** 0.5
    return (
        ours.mean(),
        honest.mean(),
        Baselines.NAMES[best],
        theirs,
        round(noise, 3),
        (1 - honest.mean()) / (1 - theirs),
    )


def chance_cells(samples, found):
    chances = [each.probability[each.order] for each in found]
    belongs = [np.isin(each.order, sample.group) for each, sample in zip(found, samples, strict=True)]
    brier = np.mean([((p - y) ** 2).sum() / y.sum() for p, y in zip(chances, belongs, strict=True)])
    chance, right, cells = np.concatenate(chances), np.concatenate(belongs), []
    for own in chance >= 0.9, (chance >= 0.5) & (chance < 0.9):
        cells += [int(own.sum()), right[own].mean() if own.any() else ""]
    ranges = np.array([each.size or (np.nan, np.nan) for each in found])
    given = ~np.isnan(ranges[:, 0])
    if not given.any():
        return *cells, brier, 0.0, "", ""
    (low, high), size = ranges[given].T, np.array([len(sample.group) for sample in samples])[given]
    return *cells, brier, given.mean(), np.mean((low <= size) & (size <= high)), np.median(high / low)


def no_group(count=60):
    rows = []
    for name, family in WITHOUT_GROUP.items():
        samples = [each for each in stranger_samples(count, SEED) if each.name == name]
        found = expansions(samples, without(family))
        alarms = np.mean([each.probability[each.order[0]] > 0.5 for each in found])
        rows.append([name, count, alarms, np.mean([each.size is not None for each in found])])
    return Table(
        "No group",
        "Two to five random vertices, of which no two share a group, with the family left out.",
        ["Graph", "Queries", "Have a row above 0.5", "Are given a size"],
        rows,
    )


def review():
    misses = []
    for graph, group, members, _ in tasks("email", 12, SEED):
        scope = Subgraph.whole(graph)
        first = found = expand(scope, members)
        asked = members[:0]
        for _ in range(ANSWERS):
            # As review does, ask just past the end of the group.
            asked = np.append(asked, found.order[np.abs(found.probability[found.order] - 0.4).argmin()])
            found = expand(scope, members, None, np.setdiff1d(asked, group), np.intersect1d(asked, group))
        stages = (first, members), (first, np.r_[members, asked]), (found, np.r_[members, asked])
        misses.append(
            [(1 - found_share(e.order, group, seen)) * len(np.setdiff1d(group, seen)) for e, seen in stages]
        )
    before, unasked, after = np.mean(misses, axis=0)
    return Table(
        f"After {ANSWERS} right answers",
        "Mean members missed in email, with the questions that review chooses.",
        ["Queries", "Before", "Before, without those asked about", "After, without them"],
        [[len(misses), before, unasked, after]],
    )


def speed(size=1_000_000, group=100):
    import igraph

    rng = np.random.default_rng(SEED)
    sources = rng.integers(size, size=6 * size)
    near = sources // group * group + rng.integers(group, size=len(sources))
    targets = np.where(rng.random(len(sources)) < 0.7, near, rng.integers(size, size=len(sources)))
    graph = Graph(object_array(list(map(str, range(size)))), sources, targets, np.ones(len(sources)))
    peer, rows = igraph.Graph(size, np.column_stack([sources, targets])), []
    for name, start in ("First query", 0), ("Another group", size // 2):
        members, times = np.arange(start, start + 5), [time.process_time()]
        order = expand(Subgraph.whole(graph), members).order
        times.append(time.process_time())
        rank = peer.personalized_pagerank(reset_vertices=members.tolist())
        ours, theirs = np.diff([*times, time.process_time()])
        shares = [
            found_share(each, start + np.arange(group), members) for each in (order, np.argsort(rank)[::-1])
        ]
        rows.append([name, ours, theirs, *shares])
    return Table(
        "A million vertices",
        "6 million edges, 70% of them inside groups of 100, in memory. Processor time beside igraph's "
        "personalised PageRank. The first query also builds the adjacency matrix.",
        ["Query", "expand, s", "igraph, s", "Found", "igraph's"],
        rows,
    )
