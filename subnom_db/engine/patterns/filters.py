"""A candidate filter: a Bloom filter of each vertex's edges says if it could stand for an example's."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.adjacency import EITHER, Adjacency, degree, mix, parts_of
from ..kernels.compiled import compiled, inlined
from .ratios import AMOUNT, LogRatios, kind_rarity, type_rarity, vertex_gain
from .shape import Rules, Shape

# Each vertex has two words for its (kind of edge, type of neighbour)s, and one for its (way, amount)s.
_WORDS, _BINS = 3, 32
_SHORT_OF_EDGES = 2.0


class CandidateFilter(NamedTuple):
    sketches: IntArray
    """(host vertices, words)"""
    wanted: IntArray
    """(the example's entries, words): an image should have one of these bits for type, and one for amount."""
    rarity: FloatArray
    """(the example's entries, 2): the rarity of each."""
    degrees: IntArray
    """For each host vertex, its edges to vertices that may be used."""


def filter_of(shape: Shape, ratios: LogRatios) -> CandidateFilter:
    example, host, amounts = shape.adjacency, shape.index.adjacency, ratios.amounts
    measured = amounts.theirs.shape[1] > 0
    sketches = shape.index.remembered(("sketches", measured), lambda: _sketches(host, amounts.theirs))
    wanted = _wanted(example, shape.rules, np.nan_to_num(amounts.ours))
    rarity = np.maximum(kind_rarity(shape)[example.kinds], type_rarity(shape)[example.neighbours])
    factors, amount_gains = ratios.edges[example.edges, :2].T
    if shape.index.directed:
        either = parts_of(example.kinds)[2] == EITHER
        wanted[either, 2] |= wanted[either, 2] << _BINS
    return CandidateFilter(
        sketches,
        wanted,
        np.column_stack([rarity * factors, amount_gains * factors / AMOUNT]),
        shape.index.degrees,
    )


@inlined
def _type_bit(kind: int, neighbour_type: int) -> tuple[int, int]:
    place = mix(kind, neighbour_type) & 127
    return place >> 6, 1 << (place & 63)


@inlined
def _amount_bit(kind: int, amount: float) -> int:
    return 1 << (int(2 * max(amount, 0)) % _BINS + _BINS * (kind % 3 & 1))


@compiled
def _sketches(host: Adjacency, amounts: FloatArray) -> IntArray:
    sketches = np.zeros((len(host.types), _WORDS), dtype=np.int64)
    for vertex in range(len(host.types)):
        for entry in range(host.starts[vertex], host.starts[vertex + 1]):
            word, bit = _type_bit(host.kinds[entry], host.types[host.neighbours[entry]])
            sketches[vertex, word] |= bit
            if amounts.shape[1]:
                sketches[vertex, 2] |= _amount_bit(host.kinds[entry], amounts[host.edges[entry], 0])
    return sketches


@compiled
def _wanted(example: Adjacency, rules: Rules, amounts: FloatArray) -> IntArray:
    wanted = np.zeros((len(example.kinds), _WORDS), dtype=np.int64)
    for entry in range(len(wanted)):
        ours, neighbour = example.kinds[entry], example.types[example.neighbours[entry]]
        for kind in range(rules.accepts_kind.shape[1]):
            if rules.accepts_kind[ours, kind] and (wanted[entry, 0] & wanted[entry, 1]) != -1:
                for code in range(rules.accepts_type.shape[1]):
                    if rules.accepts_type[neighbour, code]:
                        word, bit = _type_bit(kind, code)
                        wanted[entry, word] |= bit
        for shift in range(-2, 3 if amounts.shape[1] else -2):
            wanted[entry, 2] |= _amount_bit(ours, amounts[example.edges[entry], 0] + shift / 2)
    return wanted


@inlined
def shortfall(
    example: Adjacency,
    filters: CandidateFilter,
    images: IntArray,
    vertex: int,
    image: int,
    chance: float,
) -> float:
    """What `image` seems to lack for the edges of `vertex` to unplaced vertices.

    What it seems to have counts for `chance` less, since a vertex with many edges has some of everything.
    """
    lost = _SHORT_OF_EDGES * min(max(degree(example, vertex) - filters.degrees[image], 0), 6)
    has = filters.sketches[image]
    for entry in range(example.starts[vertex], example.starts[vertex + 1]):
        if images[example.neighbours[entry]] < 0:
            wanted, rarity = filters.wanted[entry], filters.rarity[entry]
            lost += min(rarity[0], chance) if (has[0] & wanted[0]) | (has[1] & wanted[1]) else rarity[0]
            lost += min(rarity[1], chance) if has[2] & wanted[2] else rarity[1]
    return lost


@compiled
def start_merits(
    host: Adjacency,
    example: Adjacency,
    rules: Rules,
    ratios: LogRatios,
    filters: CandidateFilter,
    vertex: int,
) -> FloatArray:
    """How good a start each host vertex in the span of `vertex`'s type is for it; -inf where it is none."""
    wanted = example.types[vertex]
    low, high = rules.spans[wanted, 0], rules.spans[wanted, 1]
    found, unplaced = np.full(high - low, -np.inf), np.full(len(example.types), -1, dtype=np.int32)
    for image in range(low, high):
        if rules.accepts_type[wanted, host.types[image]] and rules.permitted[rules.rows[vertex], image]:
            chance = 0.5 * np.log(1.0 + degree(host, image))
            gain = vertex_gain(host, example, rules, ratios, vertex, image)
            found[image - low] = gain - shortfall(example, filters, unplaced, vertex, image, chance)
    return found
