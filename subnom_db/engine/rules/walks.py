"""The walks that keep to a rule, starting with those that chance is least likely to have made.

This is depth-first search over hops in the order of time, as for temporal cycles (Kumar and Calders, 2018).
It departs from that in its limit on breadth: a walk has an allowance, which is divided among the ways in
which it can go on. So a hub uses it up, and the search is complete wherever a walk has little choice.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...parallel import parallel_map, worker_count
from ..kernels.compiled import compiled, inlined
from ..limits import RULE_ENTRIES, RULE_STARTS_A_TASK


class HopLists(NamedTuple):
    """The entries `starts[v]:starts[v + 1]` are the hops out of and into vertex v, the earliest first."""

    starts: IntArray
    arcs: IntArray
    """Twice the hop's number, and one more where it is followed against its direction."""
    others: IntArray
    times: FloatArray
    """Minus infinity for a hop with no time."""

    @classmethod
    def of(cls, starts: IntArray, table: FloatArray) -> "HopLists":
        """A row of `table` holds an entry's arc and other end in one cell, and its time in the next."""
        halves = table.view(np.int32)
        return cls(starts, halves[:, 0], halves[:, 1], table[:, 1])


class WalkPlan(NamedTuple):
    """What a walk must do. Arrays have a row for each of its hops."""

    masks: IntArray
    """Its row of `allowed`."""
    allowed: BoolArray
    """(masks, arcs)"""
    gaps: FloatArray
    """The least and the greatest time since the hop before, infinite where that is free."""
    shares: FloatArray
    """The same for the ratio of its amount to that of the hop before."""
    shortest: int
    closed: bool
    """Whether a walk ends where it began. Otherwise it ends at any of `ends`."""
    ends: BoolArray
    every_hop: bool
    """Whether to follow each of several parallel hops that lead on in the same way."""


class Walks(NamedTuple):
    hops: IntArray
    """(walks, the longest), with -1 after a walk's end."""
    vertices: IntArray
    """(walks, 1 + the longest)"""
    unfinished: BoolArray
    """For each start, whether some walks from it may be missing."""
    work: int


@compiled
def hop_table(
    sources: IntArray, targets: IntArray, times: FloatArray, size: int
) -> tuple[IntArray, FloatArray]:
    """What `HopLists.of` takes.

    It is a counting sort by vertex, and then a Shell sort of each vertex's hops, most of which are few.
    """
    starts = np.zeros(size + 1, dtype=np.int64)
    for hop in range(len(sources)):
        starts[sources[hop] + 1] += 1
        starts[targets[hop] + 1] += 1
    for vertex in range(size):
        starts[vertex + 1] += starts[vertex]
    # An entry is written in one piece, since the cost of this is in reaching the memory.
    table, free = np.empty((starts[size], 2), dtype=np.float64), starts.copy()
    halves = table.view(np.int32)
    for arc in range(2 * len(sources)):
        hop = arc >> 1
        owner, other = (targets[hop], sources[hop]) if arc & 1 else (sources[hop], targets[hop])
        entry = free[owner]
        halves[entry, 0], halves[entry, 1] = arc, other
        table[entry, 1] = times[hop] if times[hop] == times[hop] else -np.inf
        free[owner] += 1
    arcs, others, when = halves[:, 0], halves[:, 1], table[:, 1]
    for vertex in range(size):
        first, stop = starts[vertex], starts[vertex + 1]
        stride = stop - first
        while stride > 1:
            stride = max(stride * 2 // 5, 1) | 1
            for entry in range(first + stride, stop):
                arc, other, time, place = arcs[entry], others[entry], when[entry], entry
                while place - stride >= first and when[place - stride] > time:
                    before = place - stride
                    arcs[place], others[place], when[place] = arcs[before], others[before], when[before]
                    place = before
                arcs[place], others[place], when[place] = arc, other, time
    return starts, table


@compiled
def parallel_counts(lists: HopLists, kinds: IntArray, n_kinds: int) -> tuple[IntArray, IntArray]:
    """For each hop, those of its kind between the same two vertices; and for each vertex, its partners.

    Direction does not count. A partner by two kinds of hop counts twice.
    """
    size = len(lists.starts) - 1
    parallel, partners = np.ones(len(kinds), dtype=np.int32), np.zeros(size, dtype=np.int32)
    seen, has_kind = np.zeros(size, dtype=np.int32), np.zeros(n_kinds, dtype=np.bool_)
    for vertex in range(size):
        first, stop = lists.starts[vertex], lists.starts[vertex + 1]
        for entry in range(first, stop):
            has_kind[kinds[lists.arcs[entry] >> 1] if n_kinds > 1 else 0] = True
        for kind in range(n_kinds):
            # The first pass counts, the second writes the counts down, and the third clears them.
            for stage in range(3 * has_kind[kind]):
                for entry in range(first, stop):
                    hop, other = lists.arcs[entry] >> 1, lists.others[entry]
                    if n_kinds > 1 and kinds[hop] != kind:
                        continue
                    if stage == 0:
                        partners[vertex] += seen[other] == 0
                        seen[other] += 1
                    elif stage == 2:
                        seen[other] = 0
                    elif seen[other] > 1:
                        parallel[hop] = seen[other]
            has_kind[kind] = False
    return parallel, partners


@compiled
def counts_between(lists: HopLists, vertices: IntArray, firsts: FloatArray, lasts: FloatArray) -> IntArray:
    """How many hops each of the vertices has from one time to another."""
    counts = np.empty(len(vertices), dtype=np.int64)
    for row in range(len(vertices)):
        stop = lists.starts[vertices[row] + 1]
        first = _first_at(lists.times, lists.starts[vertices[row]], stop, firsts[row], False)
        counts[row] = _first_at(lists.times, first, stop, lasts[row], True) - first
    return counts


@compiled
def allowed_entries(
    lists: HopLists, places: BoolArray, allowed: BoolArray, most: int
) -> tuple[IntArray, IntArray]:
    """The entries of these vertices whose arcs are allowed, up to `most`: the vertex of each, and itself."""
    owners, entries, count = np.empty(most + 1, dtype=np.int32), np.empty(most + 1, dtype=np.int64), 0
    for vertex in range(len(places)):
        for entry in range(lists.starts[vertex], lists.starts[vertex + 1] if places[vertex] else 0):
            owners[count], entries[count] = vertex, entry
            count += allowed[lists.arcs[entry]]
            if count == most:
                return owners[:count], entries[:count]
    return owners[:count], entries[:count]


class WalkSearch(NamedTuple):
    """The arguments of `follow` that are the same for all its starts, in its order."""

    lists: HopLists
    amounts: FloatArray
    course: WalkPlan
    arriving: bool
    allowance: float
    most_work: int
    most_walks: int

    def walks(self, owners: IntArray, entries: IntArray) -> Walks:
        """What `follow` finds, with the starts divided among any number of cores or workers."""
        count = len(entries) // RULE_STARTS_A_TASK
        # With less work than a leading rule gets, the search is over before another core could help.
        if self.most_work < RULE_ENTRIES or count < 2 or worker_count() < 2:
            return self._undivided((owners, entries))
        parts = list(zip(np.array_split(owners, count), np.array_split(entries, count), strict=True))
        found: list[Walks] = []
        work, free = 0, self.most_walks
        for part, walks in zip(parts, parallel_map(self._undivided, parts), strict=True):
            if work + walks.work > self.most_work or len(walks.hops) >= free:
                # The undivided search stops in this part. Running it again with what was left shows where.
                found.append(self._replace(most_walks=free)._undivided(part, work))
                work = found[-1].work
                break
            # Each part's arrays have room for all the walks, which the copies give back.
            found.append(walks._replace(hops=walks.hops.copy(), vertices=walks.vertices.copy()))
            work, free = work + walks.work, free - len(walks.hops)
        hops, vertices, unfinished, _ = zip(*found, strict=True)
        not_reached = np.ones(len(entries) - sum(map(len, unfinished)), dtype=bool)
        return Walks(np.vstack(hops), np.vstack(vertices), np.concatenate([*unfinished, not_reached]), work)

    def _undivided(self, starts: tuple[IntArray, IntArray], work: int = 0) -> Walks:
        return Walks(*follow(*self, *starts, work))


@compiled
def follow(
    lists: HopLists,
    amounts: FloatArray,
    course: WalkPlan,
    arriving: bool,
    allowance: float,
    most_work: int,
    most_walks: int,
    owners: IntArray,
    entries: IntArray,
    work: int,
) -> tuple[IntArray, IntArray, BoolArray, int]:
    """The fields of `Walks`, for walks whose first hops are these entries of these vertices.

    If `arriving`, they are the entries at which those hops end. The second hop is then close by in memory.
    No walk meets a vertex twice, but for closing. The work is the number of entries looked at, and is
    counted on from `work`.
    """
    longest = len(course.masks)
    hops = np.empty((most_walks, longest), dtype=np.int32)
    vertices = np.empty((most_walks, longest + 1), dtype=np.int32)
    unfinished = np.ones(len(entries), dtype=np.bool_)
    # The entries that are still to be followed, each with its depth and its share of the allowance.
    room = 1_024 * longest + min(len(lists.arcs), most_work)
    waiting, depths, left = np.empty(room, dtype=np.int64), np.empty(room, dtype=np.int64), np.empty(room)
    path, taken = np.empty(longest + 1, dtype=np.int32), np.empty(longest, dtype=np.int32)
    count = 0
    for start in range(len(entries)):
        path[0], waiting[0], depths[0], left[0], top = owners[start], entries[start], 0, allowance, 1
        unfinished[start] = False
        while top:
            top -= 1
            depth, share = depths[top], left[top]
            entry = waiting[top]
            hop, vertex, time = lists.arcs[entry] >> 1, lists.others[entry], lists.times[entry]
            if arriving and not depth:
                path[0], vertex = vertex, path[0]
            taken[depth], path[depth + 1] = hop, vertex
            length, home = depth + 1, vertex == path[0]
            if count == most_walks or work > most_work:
                unfinished[start] = True
                return hops[:count], vertices[:count], unfinished, work
            if length >= course.shortest and home == course.closed and (home or course.ends[vertex]):
                for place in range(longest):
                    hops[count, place] = taken[place] if place < length else -1
                    vertices[count, place + 1] = path[place + 1] if place < length else -1
                vertices[count, 0] = path[0]
                count += 1
            if home or length == longest:
                continue
            first, stop = lists.starts[vertex], lists.starts[vertex + 1]
            timed = course.gaps[length, 0] > -np.inf or course.gaps[length, 1] < np.inf
            if timed:
                first = _first_at(lists.times, first, stop, max(time + course.gaps[length, 0], -1e300), False)
                stop = _first_at(lists.times, first, stop, time + course.gaps[length, 1], True)
            work += 4
            if stop - first > min(16 * share + 64, room - top):
                unfinished[start] = True
                continue
            work += stop - first
            below, may_close = top, course.closed and length + 1 >= course.shortest
            for entry in range(first, stop):
                other, arc = lists.others[entry], lists.arcs[entry]
                closes = other == path[0]
                if (closes and not may_close) or (course.closed and length + 1 == longest and not closes):
                    continue
                fits = arc >> 1 != hop and course.allowed[course.masks[length], arc]
                for place in range(1, length + 1):
                    fits &= other != path[place]
                if fits and course.shares[length, 1] < np.inf:
                    low, high = course.shares[length, 0], course.shares[length, 1]
                    fits = low * amounts[hop] <= amounts[arc >> 1] <= high * amounts[hop]
                if fits and not course.every_hop:
                    for earlier in range(max(below, top - 16), top):
                        same_time = not timed or lists.times[waiting[earlier]] == lists.times[entry]
                        fits &= not (same_time and lists.others[waiting[earlier]] == other)
                if fits:
                    waiting[top], depths[top] = entry, length
                    top += 1
            ways = top - below
            if ways > share and length + 1 < longest:
                # Only a hop that closes the walk is still taken.
                unfinished[start], end, top = True, top, below
                for place in range(below, end):
                    if lists.others[waiting[place]] == path[0]:
                        waiting[top] = waiting[place]
                        top += 1
            for place in range(below, top):
                left[place] = share / ways
    return hops[:count], vertices[:count], unfinished, work


@inlined
def _first_at(times: FloatArray, low: int, high: int, time: float, after: bool) -> int:
    while low < high:
        middle = (low + high) >> 1
        if times[middle] < time or (after and times[middle] == time):
            low = middle + 1
        else:
            high = middle
    return low
