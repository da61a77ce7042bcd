"""Repeated parts of an example, such as a supplier's products: more or fewer is a small difference."""

from collections import Counter
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from .shape import Shape
from .trails import Trails
from .worth import REPEAT, Worth, edge_gains

_MOST_ADDED = 3
"""Further repeats join a result up to this many times the example's, so that a hub brings no crowd."""


class Surplus(NamedTuple):
    """More of a repeated part than the example has."""

    entry: int
    """The example's entry that leads to one of them, or -1 for what rare amounts lead to."""
    wanted: int
    more: int
    added: IntArray
    """The host vertices that it brings."""


class Repeats:
    """Vertices have one role if the same kinds of edge and types of vertex lead to them from the centre."""

    def __init__(self, shape: Shape) -> None:
        self.shape, example = shape, shape.adjacency
        neighbours = shape.linked.sum(axis=1)
        self.roles, self.depths = np.full(shape.size, -1), np.zeros(shape.size, dtype=np.int64)
        roles: dict[tuple[int, ...], int] = {}
        self._entry_to: dict[int, tuple[int, int]] = {}
        entry_to = self._entry_to
        for centre in np.argsort(-neighbours, kind="stable").tolist():
            queue = [centre] if self.roles[centre] < 0 else []
            self.roles[queue] = roles.setdefault((-1, centre), len(roles))
            for vertex in queue:
                for entry in self._entries(vertex):
                    if self.roles[other := int(example.neighbours[entry])] < 0:
                        # Without types, only dead ends are known to be of one kind.
                        alike = shape.typed or neighbours[other] == 1
                        path = (self.roles[vertex], example.kinds[entry], example.types[other])
                        self.roles[other] = roles.setdefault(path if alike else (other,), len(roles))
                        self.depths[other], entry_to[other] = self.depths[vertex] + 1, (vertex, entry)
                        queue.append(other)
        siblings = Counter((vertex, self.roles[other]) for other, (vertex, _) in entry_to.items())
        repeated = {(v, self.roles[other]): entry for other, (v, entry) in entry_to.items()}
        self.whole = self._taken_whole([(key[0], e) for key, e in repeated.items() if siblings[key] > 1])
        self._like = cache(partial(like_neighbours, shape))
        self.trails = Trails.of(shape)

    def discounts(self, worth: Worth) -> FloatArray:
        """For each vertex, how much less it and its edge from the centre's side are worth as a repeat."""
        example, gains = self.shape.adjacency, np.full(self.roles.max() + 1, np.inf)
        perfect = edge_gains(self.shape, worth)
        for vertex, (parent, _) in self._entry_to.items():
            edges = example.edges[[e for e in self._entries(parent) if example.neighbours[e] == vertex]]
            gain = worth.vertices[vertex, 0] + worth.links[parent, vertex] + perfect[edges].max()
            gains[self.roles[vertex]] = min(gains[self.roles[vertex]], max(gain, 0))
        by_role: FloatArray = np.where(np.bincount(self.roles) > 1, (1 - REPEAT) * gains, 0)
        return by_role.take(self.roles)

    def _taken_whole(self, groups: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
        """The (vertex, entry, count) of those repeats of which the example left none out of its own graph."""
        subgraph = self.shape.subgraph
        if not groups or not self.shape.embedded:
            return []
        own = Shape(subgraph, subgraph.host, np.ones(subgraph.host.n_vertices, dtype=bool), lenient=True)
        members = own.index.vertex_at[subgraph.members]
        if own.host.directed != self.shape.host.directed:
            return []
        like = [(vertex, entry, like_neighbours(own, entry, members[vertex])) for vertex, entry in groups]
        return [(vertex, entry, len(all_)) for vertex, entry, all_ in like if np.isin(all_, members).all()]

    def surplus(self, images: IntArray) -> list[Surplus]:
        """What one mapping's vertices have beyond the example."""
        shape, found, used = self.shape, [], images
        for vertex, entry, wanted in self.whole:
            if images[vertex] < 0:
                continue
            like = self._like(entry, int(images[vertex]))
            # A hub's neighbours are counted without being gone through.
            heads = np.setdiff1d(like[: _MOST_ADDED * wanted + len(used)], used)[: _MOST_ADDED * wanted]
            if len(heads):
                more = len(like) - np.count_nonzero(like[np.searchsorted(like, used) % len(like)] == used)
                added = np.setdiff1d(
                    [*heads, *self._tails(int(shape.adjacency.neighbours[entry]), heads)], used
                )
                found.append(Surplus(entry, wanted, more, added))
                used = np.r_[used, added]
        if self.trails and self.trails.closed:
            added = np.setdiff1d(self.trails.through(images[images >= 0]), used)
            found += [Surplus(-1, shape.size, len(added), added)] if len(added) else []
        return found

    def _tails(self, part: int, heads: IntArray) -> list[int]:
        """What hangs from each of `heads` as it does from `part`, such as a product's category."""
        shape, tails = self.shape, []
        for entry in self._entries(part):
            if self.depths[shape.adjacency.neighbours[entry]] > self.depths[part]:
                tails += [tail for head in heads.tolist() for tail in self._like(entry, head)[:1].tolist()]
        return tails

    def _entries(self, vertex: int) -> range:
        return range(*self.shape.adjacency.starts[vertex : vertex + 2])


def like_neighbours(shape: Shape, entry: int, image: int) -> IntArray:
    """The permitted host vertices that `image` leads to as an entry of the example does."""
    host, example, rules = shape.index.adjacency, shape.adjacency, shape.rules
    entries = slice(host.starts[image], host.starts[image + 1])
    others = host.neighbours[entries]
    like = rules.accepts_kind[example.kinds[entry], host.kinds[entries]]
    like &= rules.accepts_type[example.types[example.neighbours[entry]], host.types[others]]
    found: IntArray = np.unique(others[like & rules.permitted[0, others]])
    return found
