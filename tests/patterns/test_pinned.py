"""Seeded searches by example. Switching off or reweighing a source of candidates changes one of them.

After a refit or a deliberate change, check the scoreboard first, and then pin the new values.
"""

from itertools import islice

import pytest

from benchmarks.scoreboard import simulations
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.model.graph import Subgraph

TASKS = {task.name: task for task in simulations.TASKS}
# For each search: its task and number; whether each of the first rows is right; the first's Δ and chance; and
# some evidence that only its source of candidates gives.
PINNED = {
    "a block": ("Planted structures, found", 0, [True, False, False], 0.09, 0.95, "block model"),
    "a near miss": ("Planted structures, found", 3, [True, False, False], 0.30, 0.59, "missing edges"),
    "a rule's instances": ("Cycles of small amounts, found", 0, [True] * 3, 0.12, 0.76, "likeness"),
    "a place by coordinates": ("Mirrored brains, found", 0, [True, False, False], 0.11, 1.0, "positions"),
    "a place by edges": ("Mirrored brains, found", 3, [True, False, False], 0.10, 0.98, "connections"),
}


def first_rows(task, number):
    (search,) = islice(TASKS[task].cases(), number, number + 1)
    found = find_occurrences(search.examples, search.scope, search.settings, top=5)
    rows = [Subgraph(search.scope.host, members) for members in found.members[:3]]
    return found, (search.among(rows).truth[0] >= 0.5).tolist()


@pytest.mark.parametrize("name", PINNED)
def test_a_seeded_search_stays_as_it_is(name):
    task, number, right, delta, chance, evidence = PINNED[name]
    found, are_right = first_rows(task, number)
    assert are_right == right and evidence in found.evidence
    assert found.delta[0] == pytest.approx(delta, abs=0.02)
    assert found.probability[0] == pytest.approx(chance, abs=0.05)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_neighbours_of_a_region_that_was_cut_out_are_unlikely(number):
    found, _ = first_rows("Mirrored brains with the region cut out, found", number)
    assert "aligned surroundings" in found.used and found.probability[0] < 0.2
