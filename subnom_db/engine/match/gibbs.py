"""Gibbs sampling (Geman and Geman, 1984) of a pairing of two graphs, compiled.

A step draws one vertex's partner, from among those that its neighbours' partners suggest and a few others.
Whoever had that partner gets the old one. A sweep costs about the sum of the squared degrees.
"""

# Compiled code has a random state of its own, which only the legacy functions reach.
# ruff: noqa: NPY002
# mypy: disable-error-code="no-any-return, untyped-decorator"

from functools import partial
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.compiled import compiled, inlined, inner
from .likelihood import Likelihood

# One wild weight or value must not outweigh everything else.
_WORST_GAP = 9.0
# Of a hub's neighbours, only this many are offered at a time.
_WINDOW = 256
# In log odds behind the best option.
_NEGLIGIBLE, _CLOSE = 6.0, 4.0
# A vertex whose partner has no close rival sits out this many sweeps.
_WAIT = 6


class PairingSpace(NamedTuple):
    """The joint graph's arcs and sides, and the pairs that may be made."""

    starts: IntArray
    heads: IntArray
    layers: IntArray
    directed: int
    sides: IntArray
    offers: IntArray
    """For each vertex of the first side, partners to try besides those that its neighbours suggest."""
    fixed: BoolArray
    rejected_starts: IntArray
    rejected: IntArray
    """The partners that each vertex of the first side must not have, as CSR rows."""


class _ChainState(NamedTuple):
    mate: IntArray
    held: FloatArray
    """What a vertex of the first side earns with its mate."""
    load: FloatArray
    """What a vertex loses by its edges to paired vertices, if none of them corresponds."""
    support: FloatArray
    """Scratch space: what the vertex in hand would earn with each of the `seen`, which `touched` lists."""
    seen: BoolArray
    touched: IntArray


def sample(
    space: PairingSpace, terms: Likelihood, mate: IntArray, temperatures: FloatArray, seed: int
) -> tuple[IntArray, FloatArray]:
    """Change `mate` by one sweep at each temperature.

    Returns the first side's mates after each sweep, and the log-likelihood ratio of each of the last pairs.
    """
    size, first = len(mate), len(space.offers)
    held, load, support = np.zeros((3, size), dtype=np.float32)
    state = _ChainState(
        mate, held, load, support, np.zeros(size, dtype=bool), np.empty(size + 1, dtype=np.int64)
    )
    waits = np.zeros(first, dtype=np.int64)
    history, ratios = np.empty((len(temperatures) + 1, first), dtype=np.int64), np.zeros(first)
    history[0] = mate[:first]
    ceiling = terms.base + terms.base.max() + terms.agreement.sum(axis=1)
    ceiling[:first] += terms.near_bonus.sum(axis=1)
    _run(space, terms, state, ceiling, waits, temperatures, seed % 2**32, history, ratios)
    return history[1:], ratios


# Counting references to its many arrays would take most of its time.
@partial(compiled, _nrt=False)
def _run(
    space: PairingSpace,
    terms: Likelihood,
    state: _ChainState,
    ceiling: FloatArray,
    waits: IntArray,
    temperatures: FloatArray,
    seed: int,
    history: IntArray,
    ratios: FloatArray,
) -> None:
    np.random.seed(seed)
    mate, first = state.mate, len(ratios)
    for vertex in range(len(mate)):
        if space.sides[vertex] < 2:
            mate[vertex] = -1
        else:
            _charge(space, terms, state.load, vertex, 1.0)
    for vertex in range(first):
        _set_pair(space, terms, state, vertex, history[0, vertex], 1.0)
    for sweep in range(len(temperatures)):
        for vertex in range(first):
            if waits[vertex] > 0:
                waits[vertex] -= 1
            elif not space.fixed[vertex]:
                contested = _resample(space, terms, state, ceiling, vertex, temperatures[sweep])
                waits[vertex] = 0 if contested or mate[vertex] < 0 else _WAIT
        for vertex in range(first):
            history[sweep + 1, vertex] = mate[vertex]
    for vertex in range(first):
        partner = mate[vertex]
        if partner >= 0:
            # Each edge is shared with the pair at its other end.
            edges = state.held[vertex] + state.load[vertex] + state.load[partner]
            ratios[vertex] = (edges + _affinity(terms, vertex, partner)) / 2


@inner
def _resample(
    space: PairingSpace,
    terms: Likelihood,
    state: _ChainState,
    ceiling: FloatArray,
    vertex: int,
    temperature: float,
) -> bool:
    """Draw a partner for `vertex`, or none. Whoever had that partner gets the old one, or none.

    Returns whether anything but the old partner had a chance.
    """
    mate, held, load, support, seen, touched = state
    old = mate[vertex]
    _set_pair(space, terms, state, vertex, old, -1.0)
    count = 0
    for place in range(-1 if old >= 0 else 0, space.offers.shape[1]):
        offer = old if place < 0 else space.offers[vertex, place]
        touched[count] = offer
        count += not seen[offer]
        seen[offer] = True
    count = options = _gather(space, terms, state, vertex, count)
    if old >= 0:
        count = _gather(space, terms, state, old, count)
        _credit_exchange(space, terms, mate, vertex, old, support, seen)
    best, chosen, exchanged = temperature * np.random.gumbel(0.0, 1.0), -1, False
    contested = False
    for place in range(options):
        option = touched[place]
        owner = mate[option]
        score, back, moves = support[option] + load[vertex], 0.0, owner >= 0 and old >= 0
        score += load[option] if owner < 0 else -held[owner] - load[owner]
        most = score + ceiling[vertex]
        if moves:
            back = support[owner] + load[owner] + load[old]
            most += max(back + ceiling[owner], 0)
        if most < best - _NEGLIGIBLE * temperature or space.sides[option] != 1 or space.fixed[option]:
            continue
        score += _affinity(terms, vertex, option)
        if moves:
            back += _affinity(terms, owner, old)
            moves = back > 0 and not _is_rejected(space, owner, old)
            score += back * moves
        if score >= best - _NEGLIGIBLE * temperature:
            contested |= option != old and score >= best - _CLOSE * temperature
            score += temperature * np.random.gumbel(0.0, 1.0)
            if score > best + 1e-3 and not _is_rejected(space, vertex, option):
                best, chosen, exchanged = score, option, moves
    for place in range(count):
        support[touched[place]], seen[touched[place]] = 0, False
    if chosen >= 0 and mate[chosen] >= 0:
        owner = mate[chosen]
        _set_pair(space, terms, state, owner, chosen, -1.0)
        _set_pair(space, terms, state, owner, old if exchanged else -1, 1.0)
    _set_pair(space, terms, state, vertex, chosen, 1.0)
    return contested or chosen != old


@inner
def _gather(space: PairingSpace, terms: Likelihood, state: _ChainState, vertex: int, count: int) -> int:
    """Add to `support` what `vertex` would earn by its edges with each partner, and list those partners."""
    mate, _, _, support, seen, touched = state
    for arc in range(space.starts[vertex], space.starts[vertex + 1]):
        neighbour = space.heads[arc]
        if terms.direct[arc] != 0:
            support[neighbour] += terms.direct[arc]
            touched[count] = neighbour
            count += not seen[neighbour]
            seen[neighbour] = True
        image = mate[neighbour]
        if image < 0:
            continue
        layer = space.layers[arc] ^ space.directed
        low, high = _bisect(space, image, layer, 0), _bisect(space, image, layer + 1, 0)
        if high - low > _WINDOW:
            low += _WINDOW * np.random.randint((high - low - 1) // _WINDOW + 1)
            high = min(high, low + _WINDOW)
        for other in range(low, high):
            option = np.uint32(space.heads[np.uint64(other)])
            support[option] += _gain(terms, np.uint64(arc), np.uint64(other)) * (option != neighbour)
            touched[np.uint64(count)] = option
            count += not seen[option]
            seen[option] = True
    return count


@inlined
def _credit_exchange(
    space: PairingSpace,
    terms: Likelihood,
    mate: IntArray,
    vertex: int,
    old: int,
    support: FloatArray,
    seen: BoolArray,
) -> None:
    """If `vertex` exchanges partners with a neighbour, the edge between the two can still correspond."""
    for arc in range(space.starts[vertex], space.starts[vertex + 1]):
        image = mate[space.heads[arc]]
        if image >= 0 and seen[image] and space.sides[image] == 1:
            other = _find(space, old, space.layers[arc] ^ space.directed, image)
            if other >= 0:
                support[image] += _gain(terms, arc, other)


@inner
def _set_pair(
    space: PairingSpace, terms: Likelihood, state: _ChainState, vertex: int, partner: int, sign: float
) -> None:
    """Join two vertices, or part them if `sign` is -1."""
    if partner < 0:
        return
    mate, held, load = state.mate, state.held, state.load
    mate[vertex] = mate[partner] = -1
    earned = _affinity(terms, vertex, partner)
    for arc in range(space.starts[vertex], space.starts[vertex + 1]):
        neighbour = space.heads[arc]
        image = mate[neighbour]
        if neighbour == partner:
            earned += terms.direct[arc]
        elif image >= 0:
            other = _find(space, partner, space.layers[arc], image)
            if other >= 0:
                gain = _gain(terms, arc, other)
                earned += gain
                held[min(neighbour, image)] += sign * gain
    _charge(space, terms, load, vertex, sign)
    _charge(space, terms, load, partner, sign)
    if sign > 0:
        mate[vertex], mate[partner], held[vertex] = partner, vertex, earned


@inlined
def _charge(space: PairingSpace, terms: Likelihood, load: FloatArray, vertex: int, sign: float) -> None:
    for arc in range(space.starts[vertex], space.starts[vertex + 1]):
        load[space.heads[arc]] += sign * terms.lost[arc]


@inlined
def _gain(terms: Likelihood, arc: int | np.uint64, other: int | np.uint64) -> float:
    gap = terms.strength[arc] - terms.strength[other]
    return terms.kept[arc] + terms.kept[other] - min(gap * gap, np.float32(_WORST_GAP))


@inlined
def _affinity(terms: Likelihood, vertex: int, partner: int) -> float:
    found = terms.base[vertex] + terms.base[partner]
    for column in range(terms.values.shape[1]):
        gap = (terms.values[vertex, column] - terms.values[partner, column]) ** 2
        if gap == gap:
            found -= min(gap, _WORST_GAP)
    for column in range(terms.categories.shape[1]):
        if terms.categories[vertex, column] == terms.categories[partner, column]:
            found += terms.agreement[vertex, column]
    for place in range(len(terms.near_columns)):
        if terms.near_codes[vertex, place] == terms.categories[partner, terms.near_columns[place]]:
            found += terms.near_bonus[vertex, place]
    return found


@inlined
def _bisect(space: PairingSpace, vertex: int, layer: int, head: int) -> int:
    """The first of the arcs of `vertex` that does not come before this layer and head."""
    low, high = space.starts[vertex], space.starts[vertex + 1]
    while low < high:
        middle = np.uint64(low + high) >> np.uint64(1)
        found = space.layers[middle]
        if found < layer or (found == layer and space.heads[middle] < head):
            low = np.int64(middle) + 1
        else:
            high = np.int64(middle)
    return low


@inlined
def _find(space: PairingSpace, vertex: int, layer: int, head: int) -> int:
    arc = _bisect(space, vertex, layer, head)
    there = arc < space.starts[vertex + 1] and space.layers[arc] == layer and space.heads[arc] == head
    return arc if there else -1


@inlined
def _is_rejected(space: PairingSpace, vertex: int, partner: int) -> bool:
    for place in range(space.rejected_starts[vertex], space.rejected_starts[vertex + 1]):
        if space.rejected[place] == partner:
            return True
    return False
