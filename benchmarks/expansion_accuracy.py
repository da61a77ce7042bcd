"""How many of a group's other members `expand` finds, what answers add, and its speed."""

import time

import numpy as np

from subnom_db.engine.expand.expand import expand
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph

from .expansion_cases import OTHERS, TUNING, Baselines, found_share, known_groups
from .harness import Table

SEED, ANSWERS = 7, 15
QUERIES = {"email": 180, "amazon": 400, "larva": 68}


def run():
    rows, calibration = [], []
    for name in TUNING + OTHERS:
        known, shares, sizes, chances, right = known_groups(name), [], [], [], []
        baselines = Baselines(known.graph)
        for group, members in known.queries(QUERIES.get(name, 40), SEED):
            found = expand(Subgraph.whole(known.graph), members)
            shares.append(
                [found_share(order, group, members) for order in (found.order, *baselines.orders(members))]
            )
            sizes.append(found.size / len(group))
            chances.append(found.probability[found.order])
            right.append(np.isin(found.order, group))
        ours, *theirs = np.mean(shares, axis=0)
        label = name + " (tuning)" * (name in TUNING)
        rows.append([label, len(shares), ours, *theirs, (1 - ours) / (1 - max(theirs))])
        chance, belongs = np.concatenate(chances), np.concatenate(right)
        bins = [(chance >= low) & (chance < high) for low, high in ((0.1, 0.4), (0.4, 0.7), (0.7, 1.1))]
        cells = [f"{chance[own].mean():.2f}, {belongs[own].mean():.2f}" if own.any() else "" for own in bins]
        calibration.append([label, *np.quantile(sizes, [0.25, 0.5, 0.75]), *cells])
    yield Table(
        "The other members among as many top vertices",
        "From 5 members, or 3 in amazon, football and worm. Groups have at least twice that many, and 20 in "
        "email and larva; polblogs is its largest component. The prior weights were fitted on other draws of "
        "members in the graphs marked tuning. The last column is the misses over the best baseline's.",
        ["Graph", "Queries", "expand", *Baselines.NAMES, "Misses"],
        rows,
    )
    yield Table(
        "Where the group ends",
        "The same queries: quartiles of the estimated size over the true one, and for ranges of the "
        "probability, its mean and the share of those vertices that belong.",
        ["Graph", "Size, lower", "Median", "Upper", "0.1 to 0.4", "0.4 to 0.7", "0.7 to 1"],
        calibration,
    )
    yield review()
    yield speed()


def review():
    known, misses = known_groups("email"), []
    scope = Subgraph.whole(known.graph)
    for group, members in known.queries(36, SEED):
        first = found = expand(scope, members)
        asked = members[:0]
        for _ in range(ANSWERS):
            asked = np.append(asked, found.next_question())
            found = expand(scope, members, None, np.setdiff1d(asked, group), np.intersect1d(asked, group))
        stages = (first, members), (first, np.r_[members, asked]), (found, np.r_[members, asked])
        misses.append(
            [(1 - found_share(e.order, group, seen)) * len(np.setdiff1d(group, seen)) for e, seen in stages]
        )
    before, unasked, after = np.mean(misses, axis=0)
    return Table(
        f"After {ANSWERS} right answers",
        "Mean members missed in email, with the questions that `expand` chooses.",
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
