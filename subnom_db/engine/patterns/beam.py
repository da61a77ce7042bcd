"""Beam search for error-tolerant subgraph matching: it extends partial mappings along an example's edges.

Each partial mapping chooses its own next vertex, the one most tied to those that it has placed. It may also
pass that vertex over, which is then tried again once another of its neighbours has a place.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.adjacency import Adjacency, degree, mix, run_end, seek
from ..kernels.compiled import compiled, inlined
from .filters import CandidateFilter, shortfall
from .ratios import TIME, LogRatios, entries_between, pair_gain, vertex_gain
from .shape import Rules

# A state has these rows, with a column for each vertex of the example: its image; how many of its neighbours
# had places when it was last passed over; and an edge of it whose time counts, with the edge matched to that.
_IMAGE, _PASSED, _OUR_EDGE, _THEIR_EDGE = range(4)
# Its tally: the gain, the missing and the extra edges, and what its latest images seem to lack.
_GAIN, _MISSING, _EXTRA, _DOUBT = range(4)
_FORESIGHT, _FADING = 0.7, 0.5
# The most that placing a vertex may lose, for its type alone to be a reason to try it.
_RARE = 2.6


class BeamInputs(NamedTuple):
    host: Adjacency
    example: Adjacency
    rules: Rules
    ratios: LogRatios
    filters: CandidateFilter
    twins: IntArray
    """Equal for vertices of the example that can change places."""
    offers: FloatArray
    """Scratch space, a zero for each host vertex."""


class _Moves(NamedTuple):
    """The best next steps so far, best first."""

    merits: FloatArray
    steps: IntArray
    """(width, 4): the state, the vertex, its image or -1, and a hash of the result."""


@compiled
def extend_each(
    inputs: BeamInputs, starts: IntArray, groups: IntArray, width: int, reach: int, budget: int
) -> tuple[IntArray, FloatArray, int]:
    """The best mapping that each group of partial mappings leads to, its gain, and the work done.

    Group i is `starts[groups[i]:groups[i + 1]]`. Up to `reach` edges of a vertex are read. Groups are left
    out once the work passes `budget`.
    """
    host, example, filters, twins = inputs.host, inputs.example, inputs.filters, inputs.twins
    size, room = starts.shape[1], width
    for group in range(len(groups) - 1):
        room = max(room, groups[group + 1] - groups[group])
    states, tallies = np.empty((2, room, 4, size), dtype=np.int32), np.empty((2, room, 4))
    hashes = np.empty((2, room), dtype=np.int64)
    moves = _Moves(np.empty(width), np.empty((width, 4), dtype=np.int64))
    found, gains = np.empty((len(groups) - 1, size), dtype=np.int32), np.full(len(groups) - 1, -np.inf)
    partners, ties = np.empty(len(example.kinds), dtype=np.int64), np.empty(size, dtype=np.int64)
    offered = np.empty(min(2 * size * reach, len(host.types)), dtype=np.int64)
    work = 0
    for group in range(len(groups) - 1):
        if work > budget:
            return found[:group], gains[:group], work
        side, alive = 0, groups[group + 1] - groups[group]
        for slot in range(alive):
            state, tally, start = states[0, slot], tallies[0, slot], starts[groups[group] + slot]
            state[:], tally[:], hashes[0, slot] = -1, 0, 0
            for vertex in range(size):
                if start[vertex] >= 0:
                    work += _place(inputs, state, tally, vertex, np.int64(start[vertex]), partners)  # type: ignore[arg-type]
                    hashes[0, slot] += mix(twins[vertex], start[vertex])
        while alive:
            moves.merits[:] = -np.inf
            for slot in range(alive):
                state, tally = states[side, slot], tallies[side, slot]
                if tally[_GAIN] > gains[group]:
                    gains[group] = tally[_GAIN]
                    _copy(state[_IMAGE], found[group])
                vertex = _next_vertex(inputs, state, ties)
                if vertex < 0:
                    continue
                count, spent = _gather(inputs, state, vertex, reach, offered, partners)
                work += spent + len(example.kinds) + 4 * count
                base, before = tally[_GAIN] - _FADING * tally[_DOUBT], hashes[side, slot]
                for image in offered[:count]:
                    merit, inputs.offers[image] = base + inputs.offers[image] - _OFFERED, 0
                    if merit + inputs.ratios.vertices[vertex, 0] > moves.merits[-1]:
                        merit += vertex_gain(host, example, inputs.rules, inputs.ratios, vertex, image)
                        merit -= _FORESIGHT * shortfall(example, filters, state[_IMAGE], vertex, image, 0.0)
                        _consider(moves, merit, slot, vertex, image, before + mix(twins[vertex], image))
                _consider(moves, base, slot, vertex, -1, before + mix(twins[vertex], -1 - ties[vertex]))
            alive = 0
            while alive < width and moves.merits[alive] > -np.inf:
                slot, vertex, image, hashes[1 - side, alive] = moves.steps[alive]
                state, tally = states[1 - side, alive], tallies[1 - side, alive]
                for row in range(4):
                    _copy(states[side, slot, row], state[row])
                    tally[row] = tallies[side, slot, row]
                tally[_DOUBT] *= _FADING
                if image >= 0:
                    work += _place(inputs, state, tally, vertex, image, partners)
                    tally[_DOUBT] += _FORESIGHT * shortfall(
                        example, filters, state[_IMAGE], vertex, image, 0.0
                    )
                else:
                    state[_PASSED, vertex] = _placed_neighbours(example, state[_IMAGE], vertex)
                alive += 1
            side = 1 - side
    return found, gains, work


# Added to an image's offer, so that zero can mean that it has none.
_OFFERED = 1_000.0


@inlined
def _copy(source: IntArray, target: IntArray) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inlined
def _consider(moves: _Moves, merit: float, slot: int, vertex: int, image: int, result: int) -> None:
    merits, steps = moves
    if merit <= merits[-1]:
        return
    place = 0
    while place < len(merits) - 1 and merits[place] > -np.inf and steps[place, 3] != result:
        place += 1
    if merits[place] >= merit:
        return
    while place and merits[place - 1] < merit:
        merits[place] = merits[place - 1]
        for column in range(4):
            steps[place, column] = steps[place - 1, column]
        place -= 1
    merits[place], steps[place, 0], steps[place, 1], steps[place, 2], steps[place, 3] = (
        merit,
        slot,
        vertex,
        image,
        result,
    )


@inlined
def _placed_neighbours(example: Adjacency, images: IntArray, vertex: int) -> int:
    count, last = 0, -1
    for other in example.neighbours[example.starts[vertex] : example.starts[vertex + 1]]:
        count, last = count + (other != last and images[other] >= 0), other
    return count


@inlined
def _next_vertex(inputs: BeamInputs, state: IntArray, ties: IntArray) -> int:
    """The vertex most tied to those placed, and to those that will be next, so that cycles close early."""
    example, ratios, images = inputs.example, inputs.ratios, state[_IMAGE]
    for vertex in range(len(images)):
        ties[vertex] = _placed_neighbours(example, images, vertex) if images[vertex] < 0 else 0
    best, chosen = -np.inf, -1
    for vertex in range(len(images)):
        if (
            images[vertex] < 0
            and ties[vertex] > state[_PASSED, vertex]
            and (ties[vertex] or _is_rare(ratios, vertex))
        ):
            ahead = 0.0
            for other in example.neighbours[example.starts[vertex] : example.starts[vertex + 1]]:
                ahead += (images[other] < 0) * (0.1 + ties[other])
            merit = 10 * ties[vertex] + ratios.vertices[vertex, 0] + 6 * ahead / (1 + ahead)
            if merit > best:
                best, chosen = merit, vertex
    return chosen


@inlined
def _is_rare(ratios: LogRatios, vertex: int) -> bool:
    """Whether its type alone is a reason to place a vertex beside others, with none of its edges."""
    return ratios.vertices[vertex, 0] > -_RARE  # type: ignore[no-any-return]


@inlined
def _gather(
    inputs: BeamInputs, state: IntArray, vertex: int, reach: int, offered: IntArray, partners: IntArray
) -> tuple[int, int]:
    """List images to try in `offered`, with their edges' gain in `offers`. Returns a count and the work."""
    (host, example, rules, ratios), offers = inputs[:4], inputs.offers
    images, wanted, count, work = state[_IMAGE], example.types[vertex], 0, 0
    for image in images:
        if image >= 0:
            offers[image] = -1
    for other in range(len(images)):
        anchor, linked = images[other], ratios.entries[other, vertex] >= 0
        if anchor < 0 or not (linked or _is_rare(ratios, vertex)):
            continue
        entry, stop, scanned = host.starts[anchor], host.starts[anchor + 1], degree(host, anchor) <= reach
        if not (linked and scanned):
            entry, stop = (
                seek(host, anchor, rules.spans[wanted, 0]),
                seek(host, anchor, rules.spans[wanted, 1]),
            )
            stop = min(stop, entry + reach)
        work += 4 + stop - entry
        while entry < stop:
            image = host.neighbours[entry]
            end = min(run_end(host, anchor, entry, image), stop)
            usable = linked or rules.accepts_type[wanted, host.types[image]]
            if not offers[image] and usable and rules.permitted[rules.rows[vertex], image]:
                offers[image], offered[count] = _OFFERED, image
                count += 1
            if offers[image] > 0 and linked and scanned:
                offers[image] += _edge_gain(inputs, state, other, vertex, entry, end, partners)
                work += 2 * (end - entry) * min(end - entry, 16)
            entry = end
    # A hub's edges were not all read, so those to the images offered are looked up.
    for other in range(len(images)):
        if images[other] >= 0 and ratios.entries[other, vertex] >= 0 and degree(host, images[other]) > reach:
            for image in offered[:count]:
                entry, end = entries_between(host, images[other], image)
                offers[image] += _edge_gain(inputs, state, other, vertex, entry, end, partners)
            work += 8 * count
    for image in images:
        if image >= 0:
            offers[image] = 0
    return count, work


@inlined
def _edge_gain(
    inputs: BeamInputs, state: IntArray, other: int, vertex: int, start: int, end: int, partners: IntArray
) -> float:
    """`pair_gain`, less the cost of being out of order. The timed edges go in the column of `vertex`."""
    host, example, ratios = inputs.host, inputs.example, inputs.ratios
    gain = pair_gain(host, example, ratios, other, vertex, start, end, partners)
    first = ratios.entries[other, vertex]
    for ours in range(first, run_end(example, other, first, vertex) if len(ratios.times) else first):
        edge = example.edges[ours]
        if ratios.edges[edge, 2] == ratios.edges[edge, 2] and partners[ours] >= 0:
            theirs, compared, reversed_ = host.edges[partners[ours]], 0, 0
            for third in range(state.shape[1]):
                if state[_IMAGE, third] >= 0 and state[_OUR_EDGE, third] >= 0:
                    lead = ratios.edges[edge, 2] - ratios.edges[state[_OUR_EDGE, third], 2]
                    compared += 1
                    reversed_ += lead * (ratios.times[theirs] - ratios.times[state[_THEIR_EDGE, third]]) < 0
            gain -= 2 * TIME * reversed_ / max(compared, 1)
            state[_OUR_EDGE, vertex], state[_THEIR_EDGE, vertex] = edge, theirs
    return gain


@inlined
def _place(
    inputs: BeamInputs, state: IntArray, tally: FloatArray, vertex: int, image: int, partners: IntArray
) -> int:
    """Returns the work done."""
    host, ratios, images = inputs.host, inputs.ratios, state[_IMAGE]
    gain = vertex_gain(host, inputs.example, inputs.rules, ratios, vertex, image)
    gain -= ratios.moved * min(tally[_MISSING], tally[_EXTRA])
    state[_OUR_EDGE, vertex] = -1
    for other in range(len(images)):
        anchor = image if other == vertex else images[other]
        if anchor >= 0:
            start, end = entries_between(host, anchor, image)
            if ratios.entries[other, vertex] >= 0:
                gain += _edge_gain(inputs, state, other, vertex, start, end, partners)
                tally[_MISSING] += end == start
            elif end > start:
                tally[_EXTRA] += 1
                gain -= ratios.extra
    images[vertex] = image
    tally[_GAIN] += gain + ratios.moved * min(tally[_MISSING], tally[_EXTRA])
    return 4 * len(images)
