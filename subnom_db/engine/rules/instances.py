"""Many instances of one skeleton in one table, and the measures that conditions and scores take of them."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from ...model.arrays import FloatArray, IntArray, ranges
from ..kernels.colours import scramble
from .hops import Hops
from .skeletons import Skeleton

Bounds = tuple[float, float]
FREE: Bounds = (-inf, inf)


@dataclass(frozen=True, eq=False)
class Instances:
    """A table with a row for each step of each walk, in the order of the instances that own them."""

    hops: Hops
    skeleton: Skeleton
    time_step: float
    """Of the graph that is searched."""
    anchors: IntArray
    """For each instance, the vertex at which it starts."""
    owner: IntArray
    slot: IntArray
    hop: IntArray
    before: IntArray
    """The walk's hop before this one, or -1."""
    near: IntArray
    far: IntArray

    def __len__(self) -> int:
        return len(self.anchors)

    def take(self, instances: IntArray) -> "Instances":
        starts, stops = self._starts[instances], self._starts[instances + 1]
        steps, owner = ranges(starts, stops), np.repeat(np.arange(len(instances)), stops - starts)
        columns = (column[steps] for column in (self.slot, self.hop, self.before, self.near, self.far))
        return Instances(self.hops, self.skeleton, self.time_step, self.anchors[instances], owner, *columns)

    def hops_of(self, instance: int) -> IntArray:
        return self.hop[self._starts[instance] : self._starts[instance + 1]]

    def sums(self, owners: IntArray, values: FloatArray) -> FloatArray:
        """For each instance, the sum of the values that it owns."""
        return np.bincount(owners, values, len(self)).astype(np.float64)

    def turns(self, passing: bool) -> IntArray:
        """(2, turns): each hop with the next, where the two run the same way or else where they do not."""
        slots = self.skeleton.slots
        steps = (np.array([slot.passes_on for slot in slots])[self.slot] == passing) & (self.before >= 0)
        pairs = np.array([self.before[steps], self.hop[steps]])
        return np.where(np.array([slot.leg.forward for slot in slots])[self.slot[steps]], pairs, pairs[::-1])

    @cached_property
    def _starts(self) -> IntArray:
        return np.searchsorted(self.owner, np.arange(len(self) + 1))

    @cached_property
    def distinct(self) -> IntArray:
        """One step for each pair of vertices that an instance joins, in each direction."""
        pairs = np.unique(self.hops.pair_keys(self.hop), return_inverse=True)[1]
        return np.unique(self.owner * len(pairs) + pairs, return_index=True)[1]

    @cached_property
    def vertices(self) -> tuple[IntArray, IntArray, IntArray, IntArray]:
        """For each vertex of each instance: the instance, the vertex, its role, and its hops there."""
        steps, roles = self.distinct, np.array([slot.roles for slot in self.skeleton.slots])
        owner, vertex = np.tile(self.owner[steps], 2), np.concatenate([self.near[steps], self.far[steps]])
        keys = owner * self.hops.graph.n_vertices + vertex
        _, firsts, degrees = np.unique(keys, return_index=True, return_counts=True)
        return owner[firsts], vertex[firsts], roles[self.slot[steps]].T.ravel()[firsts], degrees

    @cached_property
    def ends(self) -> list[tuple[IntArray, FloatArray]]:
        """For the source and the target of each distinct step: the vertex, and its instance's hops there."""
        hops, found = self.hop[self.distinct], []
        for ends in self.hops.sources[hops], self.hops.targets[hops]:
            keys = self.owner[self.distinct] * self.hops.graph.n_vertices + ends
            groups = np.unique(keys, return_inverse=True)[1]
            found.append((ends, np.bincount(groups, self.hops.parallel[hops]).astype(np.float64)[groups]))
        return found

    @property
    def vertex_sets(self) -> int:
        """How many distinct sets of vertices the instances have."""
        owner, vertex = self.vertices[:2]
        hashes = np.zeros(len(self), dtype=np.uint64)
        np.add.at(hashes, owner, scramble(vertex))
        return len(np.unique(hashes))

    @cached_property
    def sizes(self) -> IntArray:
        """(instances, roles): the number of vertices."""
        owner, _, role, _ = self.vertices
        n_roles = 1 + max(max(slot.roles) for slot in self.skeleton.slots)
        return np.bincount(owner * n_roles + role, minlength=len(self) * n_roles).reshape(-1, n_roles)

    @cached_property
    def links(self) -> dict[tuple[int, int], IntArray]:
        """For each two roles that hops join, how many do so in each instance. The spine's are left out."""
        steps, links = self.distinct, dict[tuple[int, int], IntArray]()
        for number, slot in enumerate(self.skeleton.slots):
            if (roles := slot.roles if slot.leg.forward else (slot.roles[1], slot.roles[0])) != (0, 0):
                owners = self.owner[steps[self.slot[steps] == number]]
                links[roles] = np.bincount(owners, minlength=len(self)) + links.get(roles, 0)
        return links

    @cached_property
    def log_spacings(self) -> FloatArray:
        """For each instance, the sum of the logs of the shares of its span that lie between its hops."""
        steps = self.distinct[~np.isnan(self.hops.times[self.hop[self.distinct]])]
        owner, times = self.owner[steps], self.hops.times[self.hop[steps]]
        order = np.lexsort((times, owner))
        inside = np.diff(owner[order]) == 0
        owner, spacings = owner[order][1:][inside], np.diff(times[order])[inside] + self.time_step / 2
        return self.sums(owner, np.log(spacings / self.sums(owner, spacings)[owner]))

    @cached_property
    def timing(self) -> tuple[IntArray, FloatArray, FloatArray]:
        """For each instance, the number of timed hops, and the first and last time."""
        timed = ~np.isnan(self.hops.times[self.hop[self.distinct]])
        counts = np.bincount(self.owner[self.distinct][timed], minlength=len(self))
        return counts, *self.extremes(self.hops.times[self.hop])

    @cached_property
    def anchor_span(self) -> FloatArray:
        anchors = self.anchors[self.owner]
        at_anchor = (self.near == anchors) | (self.far == anchors)
        first, last = self.extremes(np.where(at_anchor, self.hops.times[self.hop], np.nan))
        return last - first

    def extremes(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For each instance, the least and the greatest of its steps' values that are not NaN."""
        return np.fmin.reduceat(values, self._starts[:-1]), np.fmax.reduceat(values, self._starts[:-1])
