"""The exact search: backtracking over a plan's levels, each of which chooses a vertex, an edge or both.

A vertex's candidates are the neighbours of a placed one, or only those in a window of times or other values.
Three things keep the work near the number of sets of vertices, and not of mappings: symmetries are broken
(Grochow and Kellis, 2007), a failure jumps back to the latest level that had a part in it (conflict-directed
backjumping; Prosser, 1993), and a state that was met before is not searched again.

The pattern's vertices and edges are numbered together, as *slots*, and `bound[slot]` stands for each.
`plan.py` fills the tables.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.adjacency import OUT, Adjacency, degree, mix, run_end, seek
from ..kernels.compiled import compiled, inlined, inner

NONE = -1
LESS, AT_MOST, EQUAL, DIFFERENT = range(4)
DEEPEST_BLAMED = 61
"""A set of levels is the bits of one integer, so all from this one down share a bit."""

_HUB = 64
"""Above this degree, it is cheaper to remember whether a vertex has enough neighbours than to count again."""
_NOTES = 2**15
"""The cells of `memory` that hold notes on single vertices: few enough for a processor's cache."""
_NEAR = 8
"""Entries. Among so few, looking at each is quicker than halving."""
_ROUNDING = 1e-12
"""A window is widened by this share of its ends, since they are summed in another order than the test's."""


def _record(integers: str, floats: str = "") -> np.dtype[Any]:
    return np.dtype([(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()])


LEVEL = _record(
    "vertex types mask degree low high is_seeded above followers walks window cut causes remembers "
    "links links_end comparisons comparisons_end bounds bounds_end demands demands_end"
)
"""One choice.

vertex: the slot that it places, or NONE if it only chooses an edge between placed vertices.
types, mask, degree, low, high: the row of `accepts_type`, the start in `masks`, the least degree and the
range of the vertex's candidates. above: a slot that must hold a lower vertex. followers: how many later slots
must take higher ones from the same candidates. walks: whether each parallel edge of its first link is a
choice of its own. window: the start in `window_keys`. cut: once it succeeds, the levels from this one on are
not tried again. causes: the levels that it depends on. The rest are its ranges in the other tables.
"""
LINK = _record("edge anchor far kinds mask twin rivals rivals_end")
"""An edge slot, read from the placed vertex `anchor`. It comes after `twin`, and differs from its rivals."""
COMPARISON = _record("operator left left_column right right_column", "left_shift right_shift")
"""`column[bound[slot]] + shift` on each side. A column is a start in `values`; NONE compares `bound`."""
BOUND = _record("slot column", "below above")
"""The level's window reaches at most so far from this value."""
DEMAND = _record("kinds mask types low high count")
"""The level's vertex needs so many such neighbours for later levels."""
FRAME = _record("cursor end lead last probe probed probe_end blamed fruitful")
"""How far a level has got.

cursor, end: its candidates that are left, which are entries of the link `lead`. last: the vertex just tried.
probe: a second link, whose entries `probed:probe_end` are intersected with those. blamed: the levels that
made candidates fail. fruitful: whether any led to a match.
"""
PLACE = _record("depth arriving seed found stride steps")
"""How far a search has got. `found` counts the seed's matches. Level 0 takes each `stride`-th vertex."""


class SearchPlan(NamedTuple):
    levels: Any
    links: Any
    comparisons: Any
    bounds: Any
    demands: Any
    rivals: IntArray
    needed_until: IntArray
    """For each slot, the last level that depends on it."""
    seeded: IntArray
    """The slots that a row of seeds fills."""
    accepts_type: BoolArray
    accepts_kind: BoolArray
    masks: BoolArray
    values: FloatArray
    window_entries: IntArray
    """Each vertex's entries in the order of a column. For a level with no link, the vertices so."""
    window_keys: FloatArray
    between: IntArray
    """For an induced search, the row of `accepts_kind` that may run from each vertex slot to each other."""
    positions: IntArray
    """Where each vertex of the index is in the graph."""
    n_vertices: int
    distinct: bool
    """Whether two slots must hold different vertices."""


@partial(compiled, _nrt=False)
def advance(
    host: Adjacency,
    plan: SearchPlan,
    places: Any,
    frames: Any,
    bound: IntArray,
    entries: IntArray,
    seeds: IntArray,
    quota: int,
    centre: int,
    spent: IntArray,
    held: IntArray,
    memory: IntArray,
    budget: int,
    matches: IntArray,
) -> int:
    """Go on until `matches` is full, `budget` steps are spent or the seeds run out. Returns the rows written.

    `places`, `frames`, `bound` and `entries` hold the state between calls. A row is `bound`, with the
    graph's positions for vertices, and then the seed's number. A seed gets at most `quota` rows, and no two
    of them have the same vertex in the slot `centre`, which `spent` keeps track of. `held` and `memory` come
    as zeros.
    """
    place, last_level, written = places[0], len(plan.levels) - 1, 0
    place.steps = 0
    for depth in range(place.depth):
        _hold(plan, bound, held, depth, depth + 1)
    while place.seed < len(seeds) and place.steps < budget and written < len(matches):
        depth = place.depth
        level, frame = plan.levels[depth], frames[depth]
        if place.arriving:
            for column in range(len(plan.seeded) if depth == 0 else 0):
                bound[plan.seeded[column]] = seeds[place.seed, column]
            _arrive(host, plan, place, level, frame, bound, entries, held, memory)
            place.arriving = False
        if not _choose(host, plan, place, level, frame, bound, entries, held, memory):
            _retreat(plan, place, frames, bound, held, memory)
            continue
        if centre != NONE and level.vertex == centre and spent[bound[centre]] == place.seed + 1:
            continue
        for earlier in range(level.cut, depth + 1 if level.cut != NONE else NONE):
            frames[earlier].cursor = frames[earlier].end
        if level.remembers and _met_before(plan, place, bound, memory):
            frame.fruitful = True
        elif depth < last_level:
            _hold(plan, bound, held, depth, depth + 1)
            place.depth, place.arriving = depth + 1, True
        else:
            for slot in range(len(bound)):
                matches[written, slot] = (
                    plan.positions[bound[slot]] if slot < plan.n_vertices else bound[slot]
                )
            matches[written, len(bound)] = place.seed
            written, frame.fruitful = written + 1, True
            place.found += 1
            place.steps += len(bound) // 2
            if centre != NONE:
                spent[bound[centre]] = place.seed + 1
            if centre != NONE or place.found == quota:
                while depth >= 0 and (place.found == quota or plan.levels[depth].vertex != centre):
                    frames[depth].cursor = frames[depth].end
                    depth -= 1
    return written


@inlined
def _hold(plan: SearchPlan, bound: IntArray, held: IntArray, depth: int, mark: int) -> None:
    """`held` has, for each vertex in use, 1 more than the level that placed it."""
    if plan.distinct and plan.levels[depth].vertex != NONE:
        held[bound[plan.levels[depth].vertex]] = mark


@inlined
def _arrive(
    host: Adjacency,
    plan: SearchPlan,
    place: Any,
    level: Any,
    frame: Any,
    bound: IntArray,
    entries: IntArray,
    held: IntArray,
    memory: IntArray,
) -> None:
    """Find the range of a level's candidates: of vertices, of entries, or of places in a window."""
    frame.lead, frame.last, frame.blamed, frame.fruitful = NONE, NONE, level.causes, False
    frame.probe, low, high = NONE, level.low, level.high
    if level.above != NONE:
        low = max(low, bound[level.above] + 1)
    if level.is_seeded:
        frame.cursor, frame.end = bound[level.vertex], bound[level.vertex] + 1
        return
    start, stop = low, high
    for number in range(level.links, level.links + 1 if level.walks else level.links_end):
        link = plan.links[number]
        if link.twin != NONE and not level.walks:
            continue
        if link.anchor == level.vertex:
            continue
        anchor = bound[link.anchor]
        first, last = host.starts[anchor], host.starts[anchor + 1]
        if level.vertex == NONE:
            first = seek(host, anchor, bound[link.far])
            last = run_end(host, anchor, first, bound[link.far])
        elif level.window == NONE:
            first = seek(host, anchor, low) if low > 0 else first
            last = seek(host, anchor, high) if high < len(host.types) else last
        place.steps += 6
        if frame.lead == NONE or last - first < stop - start:
            frame.lead, start, stop = number, first, last
    if level.window != NONE:
        if frame.lead == NONE:
            start, stop = 0, len(host.types)
        start, stop = _window(plan, level, bound, level.window + start, level.window + stop)
        place.steps += 6 + level.bounds_end - level.bounds
    frame.cursor, frame.end = start, stop
    # Its followers take higher vertices from the same candidates, so the highest are left for them.
    left, counted = level.followers, NONE
    while left and frame.end > start:
        frame.end -= 1
        if _takes(host, plan, place, level, frame, frame.end, bound, entries, held, memory):
            left, counted = left - 1, frame.last
        frame.last = counted
    frame.last = NONE
    for number in range(level.links, level.links_end):
        link = plan.links[number]
        if number != frame.lead and link.twin == NONE and link.anchor != level.vertex:
            frame.probe, anchor = number, bound[link.anchor]
            frame.probed, frame.probe_end = host.starts[anchor], host.starts[anchor + 1]
            break


@inlined
def _window(plan: SearchPlan, level: Any, bound: IntArray, start: int, stop: int) -> tuple[int, int]:
    """The part of `window_keys[start:stop]` that the level's bounds leave."""
    least, most = -np.inf, np.inf
    for number in range(level.bounds, level.bounds_end):
        limit = plan.bounds[number]
        value = plan.values[limit.column + bound[limit.slot]]
        if value != value:
            return start, start
        if value - limit.below > least:
            least = value - limit.below - _ROUNDING * (abs(value) + abs(limit.below))
        if value + limit.above < most:
            most = value + limit.above + _ROUNDING * (abs(value) + abs(limit.above))
    # Missing values come last, and fail both tests.
    low, high = start, stop
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if plan.window_keys[middle] < least else (low, middle)
    start, high = low, stop
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if not plan.window_keys[middle] <= most else (middle + 1, high)
    return start, low


@inlined
def _choose(
    host: Adjacency,
    plan: SearchPlan,
    place: Any,
    level: Any,
    frame: Any,
    bound: IntArray,
    entries: IntArray,
    held: IntArray,
    memory: IntArray,
) -> bool:
    """Bind the level's next candidate that fits, if there is one."""
    stride = place.stride if place.depth == 0 else 1
    while frame.cursor < frame.end:
        if frame.lead != NONE and not _sift(host, plan, place, level, frame, bound):
            return False
        frame.cursor += stride
        if _takes(host, plan, place, level, frame, frame.cursor - stride, bound, entries, held, memory):
            return True
    return False


@inlined
def _sift(host: Adjacency, plan: SearchPlan, place: Any, level: Any, frame: Any, bound: IntArray) -> bool:
    """Move the cursor to the next entry that could do for the lead and the probe, if there is one.

    `_takes` would refuse the others too, but most of the time goes here, so this loop writes nothing, and its
    indices are unsigned to spare numba a check for negative ones.
    """
    lead, probe = plan.links[frame.lead], plan.links[max(frame.probe, 0)]
    cursor, last, at, stop = frame.cursor, frame.last, frame.probed, frame.probe_end
    near, far, is_ascending = bound[lead.anchor], bound[probe.anchor], level.window == NONE
    while cursor < frame.end:
        entry = cursor if is_ascending else plan.window_entries[np.uint64(cursor)]
        image = host.neighbours[np.uint64(entry)]
        if image != last and (_is_like(host, plan, lead, entry) or image == near):
            if frame.probe == NONE:
                break
            at = _seek_on(host, at if is_ascending else host.starts[far], stop, image)
            while at < stop and host.neighbours[np.uint64(at)] == image:
                if _is_like(host, plan, probe, at) or image == far:
                    break
                at += 1
            if at < stop and host.neighbours[np.uint64(at)] == image:
                break
            last = image
        cursor += 1
    place.steps += (cursor - frame.cursor) * (1 if frame.probe == NONE else 2)
    frame.cursor, frame.probed = cursor, at
    return cursor < frame.end  # type: ignore[no-any-return]


@inlined
def _is_like(host: Adjacency, plan: SearchPlan, link: Any, entry: int) -> bool:
    is_kind = plan.accepts_kind[np.uint64(link.kinds), np.uint64(host.kinds[np.uint64(entry)])]
    return is_kind and (link.mask == NONE or plan.masks[np.uint64(link.mask + host.edges[np.uint64(entry)])])  # type: ignore[no-any-return]


@inlined
def _seek_on(host: Adjacency, low: int, high: int, neighbour: int) -> int:
    """Like `seek`, within these entries, and quickest if the answer is among the first."""
    if low + _NEAR < high and host.neighbours[np.uint64(low + _NEAR)] < neighbour:
        while high - low > _NEAR:
            middle = (low + high) >> 1
            is_before = host.neighbours[np.uint64(middle)] < neighbour
            low, high = middle + 1 if is_before else low, high if is_before else middle
    # Counting has no branch to guess wrong.
    before = 0
    for entry in range(low, min(low + _NEAR, high)):
        before += host.neighbours[np.uint64(entry)] < neighbour
    return low + before


@inlined
def _takes(
    host: Adjacency,
    plan: SearchPlan,
    place: Any,
    level: Any,
    frame: Any,
    candidate: int,
    bound: IntArray,
    entries: IntArray,
    held: IntArray,
    memory: IntArray,
) -> bool:
    """Bind one candidate, and say whether it fits."""
    place.steps += 1
    image = candidate if level.window == NONE else plan.window_entries[candidate]
    if frame.lead != NONE:
        entry, image = image, host.neighbours[image]
        if image == frame.last or not _binds(host, plan, plan.links[frame.lead], entry, bound, entries):
            return False
        if not level.walks:
            frame.last = image
    if level.vertex != NONE:
        if (
            not plan.accepts_type[level.types, host.types[image]]
            or (level.mask != NONE and not plan.masks[level.mask + image])
            or (level.above != NONE and image <= bound[level.above])
            or degree(host, image) < level.degree
        ):
            return False
        bound[level.vertex] = image
    for number in range(level.comparisons, level.comparisons_end):
        place.steps += 1
        if not _compares(plan, plan.comparisons[number], bound):
            return False
    if level.vertex == NONE:
        return True
    for number in range(level.links, level.links_end):
        entry = frame.probed if number == frame.probe else NONE
        if number != frame.lead and not _joins(host, plan, place, plan.links[number], entry, bound, entries):
            return False
    if level.demands < level.demands_end and not _can_go_on(host, plan, place, level, image, memory):
        return False
    if held[image]:
        frame.blamed |= 1 << min(held[image] - 1, DEEPEST_BLAMED)
        return False
    return not len(plan.between) or _is_induced(host, plan, place, frame, bound)


@inlined
def _binds(
    host: Adjacency, plan: SearchPlan, link: Any, entry: int, bound: IntArray, entries: IntArray
) -> bool:
    """Let an entry stand for a link, if it may."""
    edge, kind = host.edges[entry], host.kinds[entry]
    # A loop has only the entry that leaves its vertex, which also stands for the next kind: the one that
    # enters.
    is_loop = not plan.distinct and host.neighbours[entry] == bound[link.anchor]
    if not plan.accepts_kind[link.kinds, kind] and not (
        is_loop and kind % 3 == OUT and plan.accepts_kind[link.kinds, kind + 1]
    ):
        return False
    if (link.mask != NONE and not plan.masks[link.mask + edge]) or (
        link.twin != NONE and entry <= entries[link.twin]
    ):
        return False
    for number in range(link.rivals, link.rivals_end):
        if bound[plan.rivals[number]] == edge:
            return False
    bound[link.edge], entries[link.edge] = edge, entry
    return True


@inlined
def _joins(
    host: Adjacency, plan: SearchPlan, place: Any, link: Any, entry: int, bound: IntArray, entries: IntArray
) -> bool:
    """Let the first edge that can do so stand for a link between placed vertices. `entry` may say where."""
    anchor, far = bound[link.anchor], bound[link.far]
    if entry == NONE:
        entry = seek(host, anchor, far) if link.twin == NONE else entries[link.twin] + 1
        place.steps += 3
    while entry < host.starts[anchor + 1] and host.neighbours[entry] == far:
        if _binds(host, plan, link, entry, bound, entries):
            return True
        entry += 1
        place.steps += 1
    return False


@inlined
def _compares(plan: SearchPlan, comparison: Any, bound: IntArray) -> bool:
    left, right = float(bound[comparison.left]), float(bound[comparison.right])
    if comparison.left_column != NONE:
        left = plan.values[comparison.left_column + bound[comparison.left]] + comparison.left_shift
        right = plan.values[comparison.right_column + bound[comparison.right]] + comparison.right_shift
    if left == right:
        return comparison.operator == AT_MOST or comparison.operator == EQUAL  # type: ignore[no-any-return]
    return (left < right and comparison.operator != EQUAL) or (
        left > right and comparison.operator == DIFFERENT
    )


@inner
def _can_go_on(
    host: Adjacency, plan: SearchPlan, place: Any, level: Any, image: int, memory: IntArray
) -> bool:
    """Whether a vertex has the neighbours that later levels need, and has not been found hopeless."""
    key = mix(image, level.vertex) & ~1
    cell = (key >> 1) & (min(len(memory), _NOTES) - 1)
    if memory[cell] & ~1 == key:
        return bool(memory[cell] & 1)
    # For one neighbour among few, this would only do the next level's work twice.
    is_single = level.demands_end - level.demands == 1 and plan.demands[level.demands].count == 1
    if is_single and degree(host, image) <= _HUB:
        return True
    enough = True
    for number in range(level.demands, level.demands_end):
        demand = plan.demands[number]
        entry, last, needed = seek(host, image, demand.low), NONE, demand.count
        while needed and entry < host.starts[image + 1] and host.neighbours[entry] < demand.high:
            other = host.neighbours[entry]
            if (
                other != last
                and plan.accepts_kind[demand.kinds, host.kinds[entry]]
                and plan.accepts_type[demand.types, host.types[other]]
                and (demand.mask == NONE or plan.masks[demand.mask + host.edges[entry]])
            ):
                needed, last = needed - 1, other
            entry += 1
            place.steps += 1
        if needed:
            enough = False
            break
    if degree(host, image) > _HUB:
        memory[cell] = key + enough
    return enough


@inner
def _is_induced(host: Adjacency, plan: SearchPlan, place: Any, frame: Any, bound: IntArray) -> bool:
    """Whether the level's vertex has no edge that the pattern lacks, to itself or to a placed vertex."""
    vertex = plan.levels[place.depth].vertex
    for depth in range(place.depth + 1):
        other = plan.levels[depth].vertex
        if other != NONE:
            start = seek(host, bound[other], bound[vertex])
            place.steps += 3
            for entry in range(start, run_end(host, bound[other], start, bound[vertex])):
                if not plan.accepts_kind[plan.between[other, vertex], host.kinds[entry]]:
                    frame.blamed |= 1 << min(depth, DEEPEST_BLAMED)
                    return False
    return True


@inner
def _met_before(plan: SearchPlan, place: Any, bound: IntArray, memory: IntArray) -> bool:
    """Note a hash of all that the rest of the search depends on: the vertices used, and the slots needed."""
    state = mix(place.depth, place.seed)
    for depth in range(place.depth + 1):
        level = plan.levels[depth]
        if level.vertex != NONE:
            is_needed = plan.needed_until[level.vertex] > place.depth
            state += mix(bound[level.vertex], level.vertex if is_needed else NONE)
        if level.walks and plan.needed_until[plan.links[level.links].edge] > place.depth:
            state += mix(bound[plan.links[level.links].edge], plan.links[level.links].edge)
    place.steps += 2 + place.depth // 2
    cell = state & (len(memory) - 1)
    met, memory[cell] = memory[cell] == state, state
    return met  # type: ignore[no-any-return]


@inlined
def _retreat(
    plan: SearchPlan, place: Any, frames: Any, bound: IntArray, held: IntArray, memory: IntArray
) -> None:
    """Go back from a level that has no candidates left to the latest that matters, or to the next seed."""
    frame, back = frames[place.depth], place.depth - 1
    place.steps += 2
    while back >= 0:
        _hold(plan, bound, held, back, 0)
        if frame.fruitful or frame.blamed >> min(back, DEEPEST_BLAMED) & 1:
            break
        back -= 1
    if back < 0:
        place.depth, place.arriving, place.seed, place.found = 0, True, place.seed + 1, 0
        return
    place.depth, level = back, plan.levels[back]
    earlier = frame.blamed & ((1 << min(back, DEEPEST_BLAMED + 1)) - 1)
    frames[back].blamed |= earlier
    frames[back].fruitful |= frame.fruitful
    # A vertex that fails whatever the others are is never tried again at this level.
    alone = not (earlier or frame.fruitful or level.walks or level.followers or len(plan.seeded))
    if alone and level.vertex != NONE:
        key = mix(bound[level.vertex], level.vertex) & ~1
        memory[(key >> 1) & (min(len(memory), _NOTES) - 1)] = key
