"""Every set of vertices that holds an example, by backtracking.

A vertex's candidates are the neighbours that its placed neighbours' images share. Three things keep the work
near the number of sets, and not of mappings: symmetries are broken, a failure jumps back to the latest vertex
that had a part in it, and a state that was met before is not searched again.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import LimitError
from ..kernels.adjacency import Adjacency, degree, mix, run_end, seek
from ..kernels.compiled import compiled, inlined
from .plan import search_order, symmetry_rules
from .shape import Rules, Shape

MAX_EXACT_VERTICES = 2_000
MAX_STEPS = 1_000_000_000
"""The entries that one search may visit. Deciding whether an example occurs can take exponential time."""

# States are remembered only once a search has proved long, and only while they fit in memory.
_REMEMBER_AFTER, _REMEMBERED = 100_000, 4_000_000
_HUB = 64


class Exact(NamedTuple):
    images: IntArray
    """(occurrences, vertices of the example), as vertices of the index."""
    complete: bool
    gave_up: bool


def exact_occurrences(shape: Shape, limit: int, steps: int = MAX_STEPS, centre: int = -1) -> Exact:
    """One mapping for each of up to `limit` sets of vertices.

    If `centre` is a vertex of the example, no two mappings give it the same image.
    """
    if shape.size > MAX_EXACT_VERTICES:
        raise LimitError(f"An exact search takes an example of at most {MAX_EXACT_VERTICES:,} vertices.")
    example, rules = shape.adjacency, shape.rules
    choices = rules.spans[example.types, 2].astype(np.float64)
    if len(rules.permitted) > 1:
        choices = np.minimum(choices, rules.permitted.sum(axis=1)[rules.rows])
    order = search_order(example, choices)
    above, followers = symmetry_rules(example, example.types + rules.rows * shape.size, order)
    host = shape.index.adjacency
    images, spent = _search(host, example, rules, order, above, followers, centre, limit + 1, steps)
    gave_up = spent > steps
    return Exact(images[:limit], len(images) <= limit and not gave_up and centre < 0, gave_up)


@inlined
def holds(
    host: Adjacency, example: Adjacency, rules: Rules, ours: int, stop: int, start: int, end: int
) -> bool:
    """Whether host entries `start:end` have a distinct edge for each of the example's entries `ours:stop`."""
    # Hall's condition. Unless kinds overlap, it is enough to test each kind alone.
    runs = 0
    for entry in range(ours, stop):
        if entry == ours or example.kinds[entry] != example.kinds[entry - 1]:
            runs += 1
            needed, after = 0, entry
            while after < stop and example.kinds[after] == example.kinds[entry]:
                needed, after = needed + 1, after + 1
            for theirs in range(start, end):
                needed -= rules.accepts_kind[example.kinds[entry], host.kinds[theirs]]
            if needed > 0:
                return False
    for chosen in range(3, 1 << runs if rules.ambiguous else 0):
        needed = 0
        for theirs in range(start - 1, end):
            run, usable = -1, False
            for entry in range(ours, stop):
                run += entry == ours or example.kinds[entry] != example.kinds[entry - 1]
                if chosen >> run & 1:
                    if theirs < start:
                        needed += 1
                    else:
                        usable |= rules.accepts_kind[example.kinds[entry], host.kinds[theirs]]
            needed -= usable
        if needed > 0:
            return False
    return True


@compiled
def _demands(example: Adjacency) -> IntArray:
    """At the first entry of a vertex with some kind and type of neighbour: how many neighbours are so."""
    needs = np.zeros(len(example.neighbours), dtype=np.int64)
    for vertex in range(len(example.types)):
        start = example.starts[vertex]
        for entry in range(start, example.starts[vertex + 1]):
            other, kind = example.neighbours[entry], example.kinds[entry]
            if entry == start or other != example.neighbours[entry - 1] or kind != example.kinds[entry - 1]:
                first = start
                while example.kinds[first] != kind or (
                    example.types[example.neighbours[first]] != example.types[other]
                ):
                    first += 1
                needs[first] += other != vertex
    return needs


@inlined
def _has_neighbours(
    host: Adjacency, example: Adjacency, rules: Rules, needs: IntArray, vertex: int, image: int
) -> bool:
    for ours in range(example.starts[vertex], example.starts[vertex + 1]):
        needed, wanted = needs[ours], example.types[example.neighbours[ours]]
        if needed:
            entry, last = seek(host, image, rules.spans[wanted, 0]), -1
            while (
                needed and entry < host.starts[image + 1] and host.neighbours[entry] < rules.spans[wanted, 1]
            ):
                other = host.neighbours[entry]
                if (
                    other != last
                    and rules.accepts_kind[example.kinds[ours], host.kinds[entry]]
                    and rules.accepts_type[wanted, host.types[other]]
                ):
                    needed, last = needed - 1, other
                entry += 1
            if needed:
                return False
    return True


@inlined
def _has_edges(
    host: Adjacency, example: Adjacency, rules: Rules, images: IntArray, vertex: int, image: int
) -> bool:
    """Whether `image` has the edges of `vertex` to itself and to the vertices that are placed."""
    ours = example.starts[vertex]
    while ours < example.starts[vertex + 1]:
        other = example.neighbours[ours]
        stop, partner = run_end(example, vertex, ours, other), image if other == vertex else images[other]
        if partner >= 0:
            start = seek(host, image, partner)
            if not holds(host, example, rules, ours, stop, start, run_end(host, image, start, partner)):
                return False
        ours = stop
    return True


@inlined
def _narrowest(
    host: Adjacency, example: Adjacency, images: IntArray, vertex: int, low: int, high: int
) -> tuple[int, int]:
    """The shortest range of entries from a placed neighbour's image to vertices `low:high`, or (-1, -1)."""
    start = stop = -1
    for ours in range(example.starts[vertex], example.starts[vertex + 1]):
        partner = images[example.neighbours[ours]]
        if partner >= 0:
            first, last = seek(host, partner, low), seek(host, partner, high)
            if start < 0 or last - first < stop - start:
                start, stop = first, last
    return start, stop


@compiled
def _search(
    host: Adjacency,
    example: Adjacency,
    rules: Rules,
    order: IntArray,
    above: IntArray,
    followers: IntArray,
    centre: int,
    limit: int,
    budget: int,
) -> tuple[IntArray, int]:
    size, needs = len(order), _demands(example)
    depth_of = np.empty(size, dtype=np.int64)
    for depth in range(size):
        depth_of[order[depth]] = depth
    # The depths whose images narrow each depth's candidates, and the last depth that each vertex narrows.
    narrowed_by, matters_until = np.zeros((size, size), dtype=np.bool_), np.zeros(size, dtype=np.int64)
    for vertex in range(size):
        for entry in range(example.starts[vertex] - 1, example.starts[vertex + 1]):
            other = example.neighbours[entry] if entry >= example.starts[vertex] else above[vertex]
            if other >= 0 and depth_of[other] < depth_of[vertex]:
                narrowed_by[depth_of[vertex], depth_of[other]] = True
                matters_until[other] = max(matters_until[other], depth_of[vertex])
    images, held_at = np.full(size, -1, dtype=np.int64), np.zeros(len(host.types), dtype=np.int16)
    # The candidates of all depths are stacked; those left at a depth are `cursor[depth]:ends[depth]`.
    stack, found = [0 for _ in range(0)], [0 for _ in range(0)]
    cursor, ends = np.zeros(size, dtype=np.int64), np.zeros(size, dtype=np.int64)
    blamed, fruitful = np.zeros((size, size), dtype=np.bool_), np.zeros(size, dtype=np.bool_)
    # Whether a vertex can have an image at all is noted as 2 * key + answer, for hubs and hopeless cases.
    seen, noted = {0}, {-1}
    depth, steps, arriving = 0, 0, True
    while depth >= 0 and steps <= budget and len(found) < limit * size:
        vertex = order[depth]
        if arriving:
            arriving, fruitful[depth], cursor[depth] = False, False, len(stack)
            for earlier in range(depth):
                blamed[depth, earlier] = narrowed_by[depth, earlier]
            wanted = example.types[vertex]
            low, high = rules.spans[wanted, 0], rules.spans[wanted, 1]
            low = max(low, images[above[vertex]] + 1) if above[vertex] >= 0 else low
            start, stop = _narrowest(host, example, images, vertex, low, high)
            alone, last = start < 0, -1
            for place in range(low if alone else start, high if alone else stop):
                image = place if alone else host.neighbours[place]
                steps += 1
                if image == last or degree(host, image) < degree(example, vertex):
                    continue
                last, key = image, image * size + vertex
                if (
                    not rules.accepts_type[wanted, host.types[image]]
                    or not rules.permitted[rules.rows[vertex], image]
                ):
                    continue
                steps += 2 * degree(example, vertex)
                if not _has_edges(host, example, rules, images, vertex, image):
                    continue
                if 2 * key in noted:
                    continue
                fits = 2 * key + 1 in noted or _has_neighbours(host, example, rules, needs, vertex, image)
                if degree(host, image) > _HUB:
                    noted.add(2 * key + fits)
                if fits and held_at[image]:
                    blamed[depth, held_at[image] - 1] = True
                elif fits:
                    stack.append(image)
            ends[depth] = len(stack)
        elif images[vertex] >= 0:
            held_at[images[vertex]], images[vertex] = 0, -1
        steps += 4 + size // 2
        # Its followers take their images from the same candidates, so enough must be left for them.
        if cursor[depth] + followers[vertex] < ends[depth]:
            images[vertex] = stack[cursor[depth]]
            held_at[images[vertex]] = depth + 1
            cursor[depth] += 1
            if depth + 1 == size or (steps > _REMEMBER_AFTER and depth + 3 < size):
                state = _state(images, matters_until, depth)
                if state in seen:
                    fruitful[depth] = True
                    continue
                if depth + 1 == size or len(seen) < _REMEMBERED:
                    seen.add(state)
            if depth + 1 < size:
                depth, arriving = depth + 1, True
            else:
                fruitful[depth] = True
                for image in images:
                    found.append(image)
                if centre >= 0:
                    noted.add(2 * (images[centre] * size + centre))
                    for later in range(depth_of[centre] + 1, size):
                        cursor[later] = ends[later]
            continue
        back = _retreat(blamed, fruitful, depth)
        for skipped in order[back + 1 : depth]:
            held_at[images[skipped]], images[skipped] = 0, -1
        if back >= 0:
            while len(stack) > ends[back]:
                stack.pop()
            # An image that fails whatever the others are is never tried again.
            hopeless = not fruitful[depth] and not followers[order[back]] and len(noted) < _REMEMBERED
            for earlier in range(back):
                hopeless &= not blamed[depth, earlier]
            if hopeless:
                noted.add(2 * (images[order[back]] * size + order[back]))
        depth = back
    return np.array(found).reshape(-1, size), steps


@inlined
def _state(images: IntArray, matters_until: IntArray, depth: int) -> int:
    """A hash of all that the rest of the search depends on: the vertices used, and the images that matter."""
    state = 0
    for vertex in range(len(images)):
        if images[vertex] >= 0:
            state += mix(images[vertex], vertex if matters_until[vertex] > depth else -1)
    return state


@inlined
def _retreat(blamed: BoolArray, fruitful: BoolArray, depth: int) -> int:
    """The depth to go on from when `depth` has no candidates left. It inherits the blame."""
    back = depth - 1
    while back >= 0 and not (fruitful[depth] or blamed[depth, back]):
        back -= 1
    if back >= 0:
        fruitful[back] |= fruitful[depth]
        for earlier in range(back):
            blamed[back, earlier] |= blamed[depth, earlier]
    return back
