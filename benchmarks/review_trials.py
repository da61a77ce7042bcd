"""Queries of every question whose truth is known, by family of data, for a simulated reviewer."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from subnom_db import Hierarchy, Subgraph
from subnom_db.engine.reddit.invent import RENAMED, SUCCESSOR, write_invented_dumps
from subnom_db.model.address import Address

from . import alignment_cases, expansion_cases, rule_cases
from .review_sittings import RIGHT, Shelf, Trial, closest_of
from .scoreboard.records import FAMILIES
from .scoreboard.tasks import sample

Trials = Callable[[Shelf], Iterator[Trial]]

# For each family of the scoreboard: a task that ranks blocks, and one that searches.
SCOREBOARD = {
    "connectomes": ("Worm to worm", "Regions, found"),
    "pairs": ("Pupils, voles and e-mail", "Voles and e-mail, found"),
    "groups": ("Research groups, 10 examples", "Five football teams, found"),
    "typed": ("amlsim, laundering groups", "amlsim, found"),
    "simulations": ("Cell types", "Cycles of small amounts, found"),
}
GROUPS = (
    "email",
    "amazon",
    "polbooks",
    "football",
    "worm",
    "bnu1",
    "antennal lobe",
    "laundering",
    "co-authors",
)
PAIRS = ("school", "voles", "yeast25", "worm_sides", "worms_1_2", "worms_3_4")
"""Not febrl: the truth is silent on most of its vertices, so a simulated reviewer cannot answer for them."""
EACH = 4
"""Queries of each task."""


def blocks(family: str, shelf: Shelf) -> Iterator[Trial]:
    """Each list of candidates is stored as the blocks of its graph."""
    for case in islice(_task(family, SCOREBOARD[family][0]).cases(), 2):
        host, case = case.candidates[0].host, case.answerable()
        listed = {(str(n),): block.members for n, block in enumerate(case.candidates)}
        name = shelf.stored(host, Hierarchy({(): np.arange(host.n_vertices), **listed}))
        every = range(len(case.examples))
        for rows in [every] if case.together else [[row] for row in sample(every, 2)]:
            true = set(np.flatnonzero((case.truth[rows] >= RIGHT).any(axis=0)).tolist())
            wanted = {vertex for place in true for vertex in case.candidates[place].ids}
            examples = [shelf.example(case.examples[row], host, name) for row in rows]
            yield Trial(
                partial(shelf.db.nominate, examples, name, use_coordinates=case.settings.use_coordinates),
                lambda row, true=true: row.block if int(Address.parse(row.block).path[0]) in true else None,
                len(true),
                lambda question, wanted=wanted: question.vertex in wanted,
            )


def found(family: str, shelf: Shelf) -> Iterator[Trial]:
    for search in islice(_task(family, SCOREBOARD[family][1]).cases(), EACH):
        host, (scope,) = search.scope.host, shelf.addresses(search.scope)
        examples = [shelf.example(each, host, Address.parse(scope).graph) for each in search.examples]
        ask = partial(shelf.db.nominate, examples, scope, use_coordinates=search.settings.use_coordinates)
        truths = search.truths
        if callable(truths):
            # There are too many to list, so those are sought that the search meets.
            truths = list(filter(truths, (host.positions(row.members) for row in ask())))
        yield Trial(ask, closest_of([set(host.ids[each]) for each in truths]), len(truths))


def cases(labelled: Callable[[], rule_cases.Labelled], shelf: Shelf) -> Iterator[Trial]:
    """Two cases of each typology, each given by its edges."""
    known = labelled()
    (name,) = shelf.addresses(Subgraph.whole(known.graph))
    for typology in known.cases:
        for case in known.examples(typology)[1:3]:
            others = [set(each.ids) for each in known.cases[typology] if each is not case]
            yield Trial(partial(shelf.db.nominate, case.graph, name), closest_of(others), len(others))


def groups(name: str, shelf: Shelf) -> Iterator[Trial]:
    for task in expansion_cases.tasks(name, 2 * EACH, seed=29):
        (graph,), ids = shelf.addresses(Subgraph.whole(task.graph)), task.graph.ids
        others = set(ids[np.setdiff1d(task.group, task.members)])
        yield Trial(
            partial(shelf.db.expand, set(ids[task.members]), graph, features=task.features),
            lambda row, others=others: row.vertex if row.vertex in others else None,
            len(others),
        )


def pairs(name: str, shelf: Shelf) -> Iterator[Trial]:
    case = alignment_cases.public_pair(name)
    partner_of = {
        vertex: case.second.ids[place]
        for vertex, place in zip(case.first.ids, case.truth, strict=True)
        if place >= 0
    }
    yield Trial(
        partial(shelf.db.align, *shelf.addresses(case.first, case.second), features=case.features),
        lambda row: row.vertex if row.partner and partner_of.get(row.vertex) == row.partner else None,
        len(partner_of),
    )


def leads(shelf: Shelf) -> Iterator[Trial]:
    """Made-up subreddits, one of which comes back under another name with new accounts."""
    for seed in range(1):
        name = f"reddit{seed}"
        with tempfile.TemporaryDirectory() as folder:
            shelf.db.load_reddit(
                name,
                write_invented_dumps(Path(folder), seed),
                period="month",
                replace=True,
                discard_verdicts=True,
            )
        yield Trial(
            lambda name=name: shelf.db.show(shelf.db.track(name, RENAMED).query),
            lambda row: SUCCESSOR if row.block.endswith(SUCCESSOR) else None,
            1,
            lambda question: question.block.endswith(SUCCESSOR),
        )


def _task(family: str, name: str):
    return next(task for task in FAMILIES[family] if task.name == name)


CASES: dict[str, Trials] = {
    "AMLGentex": partial(cases, rule_cases.laundering),
    "Planted among payments": partial(cases, lambda: rule_cases.planted(rule_cases.payments(29), 29)),
    "Planted in Bitcoin OTC": partial(cases, lambda: rule_cases.planted(rule_cases.bitcoin(), 29)),
}
QUESTIONS: dict[str, dict[str, Trials]] = {
    "Cases": CASES,
    "Found by search": {family: partial(found, family) for family in SCOREBOARD},
    "Blocks": {family: partial(blocks, family) for family in SCOREBOARD},
    "expand": {name: partial(groups, name) for name in GROUPS},
    "align": {name: partial(pairs, name) for name in PAIRS},
    "track": {"invented subreddits": leads},
}
