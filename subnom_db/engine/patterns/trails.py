"""Follow an example's rare amounts, as in a ring of small transfers, to where a result begins and ends."""

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from .shape import Shape
from .values import amounts

_RARE = 0.06
"""An amount is rare if less than this share of the host's are like it."""
_LONGEST = 5
"""A trail of more than this many times the example's vertices leads everywhere, and bounds nothing."""


class Trails:
    """A trail is a connected set of edges whose amounts are like the example's rare ones."""

    def __init__(
        self, shape: Shape, ours: FloatArray, margins: FloatArray, rare: BoolArray, theirs: FloatArray
    ) -> None:
        self.shape, self.amounts = shape, theirs
        self.lows, self.highs = np.unique([(ours - margins)[rare], (ours + margins)[rare]], axis=1)
        self.kinds = shape.rules.accepts_kind.any(axis=0)
        self.marked = np.isin(np.arange(shape.size), [shape.sources[rare], shape.targets[rare]])
        """The example's vertices that have a rare amount."""
        self._known: dict[int, list[int]] = {}
        self.closed = True
        """Whether the example is a whole trail, so that a result should be one too."""
        if shape.subgraph.host is shape.host:
            own = shape.index.vertex_at[shape.subgraph.members].tolist()
            self.closed = all(set(self._next_to(vertex)) <= set(own) for vertex in own)

    @classmethod
    def of(cls, shape: Shape) -> "Trails | None":
        """None unless rare amounts mark the example out, as types would."""
        if (known := amounts(shape)) is None:
            return None
        ours, sample = known[0].ours[:, 0], known[1]

        def are_rare(margin: float) -> BoolArray:
            near = np.searchsorted(sample, ours + margin) - np.searchsorted(sample, ours - margin)
            return (near > 0) & (near < _RARE * len(sample))

        rare, (ends, pair_of) = are_rare(1), shape.pairs
        # Enough pairs have one to hold most of the example together, and they are not lost among the others.
        if len(np.unique(pair_of[rare])) < max(0.6 * (shape.size - 1), len(ends) / 3, 1):
            return None
        return cls(shape, ours, np.where(are_rare(2), 2.0, 1.0), rare, known[0].theirs)

    def through(self, vertices: IntArray) -> IntArray:
        """These host vertices, and the others on their trails unless those are too many."""
        reached = vertices.tolist()
        seen, permitted = set(reached), self.shape.rules.permitted[0]
        for vertex in reached:
            if len(reached) + len(others := self._next_to(vertex)) > (_LONGEST + 1) * self.shape.size:
                return vertices
            reached += [other for other in others if other not in seen and permitted[other]]
            seen.update(others)
        return np.array(reached, dtype=np.int64)

    def trimmed(self, images: IntArray) -> IntArray:
        """A mapping without the marked vertices that are off its main trail."""
        left, main = images[self.marked & (images >= 0)], images[:0]
        while len(left) > len(main):
            on = np.isin(left, self.through(left[:1]))
            main, left = max(main, left[on], key=len), left[~on]
        return images if len(main) < 2 else np.where(self.marked & ~np.isin(images, main), -1, images)

    def _next_to(self, vertex: int) -> list[int]:
        if vertex not in self._known:
            host = self.shape.index.adjacency
            entries = slice(host.starts[vertex], host.starts[vertex + 1])
            found = self.amounts[host.edges[entries]]
            like = ((self.lows < found) & (found < self.highs)).any(axis=1) & self.kinds[host.kinds[entries]]
            self._known[vertex] = np.unique(host.neighbours[entries][like]).tolist()
        return self._known[vertex]
