"""Run an exact search in batches, on all cores or a cluster, within a budget of steps."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ...model.arrays import IntArray
from ...parallel import parallel_map
from ..kernels.adjacency import Adjacency
from ..limits import EXACT_BATCH_CELLS, EXACT_BATCH_STEPS, EXACT_PARTS, EXACT_STEPS
from .backtracking import FRAME, NONE, PLACE, SearchPlan, advance

_Batch = TypeVar("_Batch")
NO_SEEDS = np.zeros((1, 0), dtype=np.int32)
_WARM_UP = (64, 8)
"""The first batches are so many times smaller, and undivided, since most searches go no further."""


class OutOfStepsError(Exception):
    """Ends a search, whose list is then partial."""


@dataclass
class Budget:
    """The steps that a search has left. A step is about one edge looked at."""

    steps: int = EXACT_STEPS

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfStepsError


class Cursor:
    """One search, or one part of it, between two batches. `backtracking.advance` describes the arguments."""

    def __init__(
        self, plan: SearchPlan, seeds: IntArray = NO_SEEDS, quota: int = NONE, centre: int = NONE
    ) -> None:
        self.places, self.frames = (
            np.zeros(1, PLACE),
            np.zeros(len(plan.levels), FRAME),
        )
        self.places["arriving"] = self.places["stride"] = 1
        self.bound, self.entries = np.zeros((2, len(plan.needed_until)), dtype=np.int64)
        self.seeds, self.quota, self.centre = np.require(seeds, np.int32, ["C", "W"]), quota, centre
        self.spent = np.zeros(0, dtype=np.int32)
        self.batches, self.is_done = 0, not len(seeds)

    def next_batch(self, host: Adjacency, plan: SearchPlan, most_steps: int) -> tuple[IntArray, int]:
        """The next matches, and the steps that they took."""
        smaller = _WARM_UP[self.batches] if self.batches < len(_WARM_UP) else 1
        width, size = len(self.bound) + 1, len(host.types)
        if self.centre != NONE and not self.batches:
            self.spent = np.zeros(size, dtype=np.int32)
        matches = np.empty((1 + EXACT_BATCH_CELLS // smaller // width, width), dtype=np.int32)
        state = self.places, self.frames, self.bound, self.entries
        cells = EXACT_BATCH_CELLS // (smaller if plan.levels["remembers"].any() else _WARM_UP[0])
        scratch = np.zeros(size, dtype=np.int32), np.zeros(cells, dtype=np.int64)
        steps = min(EXACT_BATCH_STEPS // smaller, most_steps + 1)
        written = advance(
            host, plan, *state, self.seeds, self.quota, self.centre, self.spent, *scratch, steps, matches
        )
        _, _, seed, _, _, steps = self.places.item(0)
        self.batches, self.is_done = self.batches + 1, seed == len(self.seeds)
        return matches[:written], steps

    def divided(self, parts: int) -> list["Cursor"]:
        """Deal out the starting vertices that are left, in turn. The first part finishes the present one."""
        left = self.frames["end"][0] - self.frames["cursor"][0]
        if self.seeds.size or self.centre != NONE or left <= 0:
            return [self]
        cursors = [copy(self) for _ in range(min(parts, left))]
        for number, cursor in enumerate(cursors):
            state = self.places, self.frames, self.bound, self.entries
            cursor.places, cursor.frames, cursor.bound, cursor.entries = map(np.copy, state)
            cursor.places["stride"] = len(cursors)
            cursor.frames["cursor"][0] += number
            if number:
                cursor.places["depth"] = cursor.places["arriving"] = 0
        return cursors


def batches(
    host: Adjacency,
    plan: SearchPlan,
    cursor: Cursor,
    budget: Budget,
    finish: Callable[[IntArray, Budget], _Batch],
    *,
    divide: bool = True,
) -> Iterator[_Batch]:
    """Each batch of matches, as `finish` leaves it. Their order does not depend on the number of workers."""
    work = partial(_work, host, plan, finish)
    while not cursor.is_done and (cursor.batches < len(_WARM_UP) or cursor.seeds.size or not divide):
        _, found, steps = work((cursor, budget.steps))
        yield from found
        budget.spend(steps)
    if cursor.is_done:
        return
    waiting, most_steps = deque(cursor.divided(EXACT_PARTS)), budget.steps
    running = len(waiting)

    def turns() -> Iterator[tuple[Cursor | None, int]]:
        # While every part is with a worker, empty turns keep the results coming.
        while running:
            yield waiting.popleft() if waiting else None, most_steps

    for part, found, steps in parallel_map(work, turns()) if running > 1 else map(work, turns()):
        if part is not None and part.is_done:
            running -= 1
        elif part is not None:
            waiting.append(part)
        yield from found
        budget.spend(steps)


def _work(
    host: Adjacency,
    plan: SearchPlan,
    finish: Callable[[IntArray, Budget], _Batch],
    turn: tuple[Cursor | None, int],
) -> tuple[Cursor | None, list[_Batch], int]:
    cursor, most_steps = turn
    if cursor is None:
        return None, [], 0
    matches, steps = cursor.next_batch(host, plan, most_steps)
    budget = Budget(most_steps)
    try:
        found = [finish(matches, budget)] if len(matches) else []
    except OutOfStepsError:
        found = []
    return cursor, found, steps + most_steps - budget.steps
