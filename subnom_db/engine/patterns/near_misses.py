"""The search for near misses: a quick look from many starts, then more care for the better places.

This is beam search with restarts and large-neighbourhood search. Its work is bounded by the engine's limits,
so that only choosing the starts grows with the graph.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...model.arrays import BoolArray, FloatArray, IntArray, ranges
from ..limits import BEAM_ANCHORS, BEAM_REFINED, BEAM_STARTS, BEAMS
from .beam import BeamInputs, extend_each
from .compare import Compared
from .filters import filter_of, start_merits
from .ratios import LINK, LogRatios
from .shape import Shape
from .variety import distinct_places


class Effort(NamedTuple):
    width: int
    reach: int
    work: int


_QUICK, _CAREFUL, _THOROUGH, _POOL, _IN_POOL = (Effort(*each) for each in BEAMS)


class NearMissSearch:
    """Mappings are rows of the index's vertices, with -1 for a missing one. `effort` scales the work."""

    def __init__(self, shape: Shape, ratios: LogRatios, seed: int, effort: float = 1) -> None:
        self.effort = effort
        self.shape, self.ratios, self.rng = shape, ratios, np.random.default_rng(seed)
        self._in_pool = np.zeros(shape.rules.permitted.shape, dtype=bool)
        self._pool_degrees = np.zeros(shape.index.size, dtype=np.int64)
        filters, scratch = filter_of(shape, ratios), np.zeros(shape.index.size)
        self.inputs = BeamInputs(
            shape.index.adjacency,
            shape.adjacency,
            shape.rules,
            ratios,
            filters,
            _twins(shape),
            scratch,
        )
        owners = np.repeat(np.arange(shape.size), np.diff(shape.adjacency.starts))
        told = np.bincount(owners, 1 + filters.rarity.sum(axis=1), shape.size) + 2 * ratios.vertices[:, 0]
        # A vertex on short cycles soon shows whether its place is right.
        paths = np.linalg.matrix_power(shape.linked.astype(float), 2) * (1 - np.eye(shape.size))
        told += np.log1p((paths * (2 * shape.linked + (paths - 1) / 2)).sum(axis=1))
        by_merit = np.lexsort((-told, shape.rules.rows == 0))
        self.anchors: IntArray = by_merit[
            np.sort(np.unique(self.inputs.twins[by_merit], return_index=True)[1])
        ]
        """The vertices that say most about where they can be, and one only of each set of twins."""

    def best(self, count: int, known: IntArray) -> IntArray:
        """Mappings to at least `count` distinct places if there are so many, the `known` ones among them."""
        n_parts, parts = connected_components(self.shape.linked, directed=False)
        share = max(1.0, count / 100) * self.effort
        by_part = []
        for part in range(n_parts):
            portion = np.mean(parts == part)
            starts = self._starts(parts == part, int(max(BEAM_STARTS * share * portion, 4 * count)))
            by_part.append(self._extended(starts, _QUICK, share * portion))
        images, _ = self._best_places([self._extended(known, _QUICK, share), *by_part], 2 * count + 20)
        careful = self._extended(self._cores(images), _CAREFUL, share)
        images, gains = self._best_places([self._extended(images, _QUICK, share), careful], 2 * count + 20)
        images = np.vstack([self._refined(images, gains, _THOROUGH)[:BEAM_REFINED], images])
        for part in range(n_parts if n_parts > 1 else 0):
            alone, _ = self._best_places([by_part[part]], len(images))
            images = self._with_part(images, parts == part, alone)
        return images

    def within(
        self, pools: Iterable[IntArray], around: Callable[[IntArray], IntArray] | None = None
    ) -> IntArray:
        """The best mapping into each pool, whose first vertices are the likeliest to be in it, best first.

        The best few are refined in the pools that `around` makes of their vertices.
        """
        found, work = [(self._placing(0, self.anchors[:0]), np.zeros(0))], 0
        for pool in pools:
            with self._confined(pool) as inputs:
                heads = pool[: self.shape.size][inputs.rules.permitted[0, pool[: self.shape.size]]]
                starts = np.vstack([self._placing(anchor, heads) for anchor in self.anchors[:3]])
                if len(starts):
                    images, gains, spent = extend_each(inputs, starts, np.array([0, len(starts)]), *_POOL)
                    found, work = [*found, (images, gains)], work + spent
            if work > _POOL.work * self.effort:
                break
        images, gains = self._best_places(found, len(found))
        return self._refined(images, gains, _IN_POOL, around) if around else images

    @contextmanager
    def _confined(self, pool: IntArray | None) -> Iterator[BeamInputs]:
        if pool is None:
            yield self.inputs
            return
        self._in_pool[:, pool] = self.shape.rules.permitted[:, pool]
        host = self.inputs.host
        inside = self._in_pool[0, host.neighbours[ranges(host.starts[pool], host.starts[pool + 1])]]
        owners = np.repeat(np.arange(len(pool)), self.shape.index.degrees[pool])
        self._pool_degrees[pool] = np.bincount(owners, inside, len(pool))
        yield self.inputs._replace(
            rules=self.shape.rules._replace(permitted=self._in_pool),
            filters=self.inputs.filters._replace(degrees=self._pool_degrees),
        )
        self._in_pool[:, pool] = False

    def _refined(
        self,
        images: IntArray,
        gains: FloatArray,
        effort: Effort,
        around: Callable[[IntArray], IntArray] | None = None,
    ) -> IntArray:
        """Let go of a part of one of the best mappings and search widely for it again, while that helps."""
        images, gains, left = images.copy(), gains.copy(), int(effort.work * self.effort)
        failures = np.zeros(min(len(images), BEAM_REFINED))
        while left > 0 and failures.min(initial=BEAM_REFINED) < BEAM_REFINED:
            # The leader gets the first turns, and a rival gets one as the leader stops improving.
            row = int(
                np.argmax(np.where(failures < BEAM_REFINED, gains[:BEAM_REFINED] - LINK * failures, -np.inf))
            )
            starts = self._loosened(images[row])
            with self._confined(around and around(images[row, images[row] >= 0])) as inputs:
                groups = np.arange(len(starts) + 1)
                width = effort.width
                if around and failures[row] % 2:
                    # The vertices may be right and their order wrong, so start afresh among them.
                    anchor, held = self.rng.choice(self.anchors[:4]), images[row, images[row] >= 0]
                    starts, groups, width = self._placing(anchor, held), np.array([0, len(held)]), 4 * width
                found, merits, spent = extend_each(
                    inputs, starts, groups, width, effort.reach, min(left, effort.work // 8)
                )
            left -= spent
            if merits.max() > gains[row] + 1e-6:
                images[row], gains[row], failures[row] = found[merits.argmax()], merits.max(), 0
            else:
                failures[row] += 1
        return images

    def without_guesses(self, images: IntArray) -> IntArray:
        """Leave out a vertex that has lost all its edges but one, if others could as well hang there."""
        shape, compared = self.shape, Compared(self.shape, self.ratios, images)
        ends = shape.pairs[0]
        links = np.zeros((len(images), shape.size, shape.size), dtype=bool)
        links[:, ends[:, 0], ends[:, 1]] = links[:, ends[:, 1], ends[:, 0]] = compared.linked
        held = links.sum(axis=2)
        roomy = shape.index.degrees[images] > held + 1
        hanging = (held == 1) & (shape.linked.sum(axis=1) > 1) & (links & roomy[:, None, :]).any(axis=2)
        # An edge that moved vouches for its ends.
        for row, vertex in np.argwhere(hanging):
            host, image = shape.index.adjacency, images[row, vertex]
            others = host.neighbours[host.starts[image] : host.starts[image + 1]]
            hanging[row, vertex] = len(set(images[row].tolist()).intersection(others.tolist())) < 2
        return np.where(hanging, -1, images)

    def _starts(self, part: BoolArray, count: int) -> IntArray:
        """Mappings of one vertex each. The anchors take turns, each with its best images first."""
        anchors = self.anchors[part[self.anchors]][:BEAM_ANCHORS]
        anchors = anchors if len(anchors) else np.flatnonzero(part)[:1]
        starts, turns = [], []
        for place, anchor in enumerate(anchors.tolist()):
            merits = start_merits(*self.inputs[:5], anchor)
            # The first anchors get more turns.
            pace = 1 + place / 2
            quota = int(count / pace / (1 / (1 + np.arange(len(anchors)) / 2)).sum()) + 1
            cut = np.partition(merits, -quota)[-quota] if len(merits) > quota else -np.inf
            chosen = np.r_[
                np.flatnonzero(merits > cut), np.flatnonzero((merits == cut) & (cut > -np.inf))[:quota]
            ]
            chosen = chosen[np.argsort(-merits[chosen], kind="stable")][:quota]
            low = self.shape.rules.spans[self.shape.adjacency.types[anchor], 0]
            starts.append(self._placing(anchor, chosen + low))
            turns.append(pace * np.arange(len(chosen)))
        return np.vstack(starts)[np.argsort(np.concatenate(turns), kind="stable")]

    def _placing(self, vertex: int, images: IntArray) -> IntArray:
        starts = np.full((len(images), self.shape.size), -1, dtype=np.int32)
        starts[:, vertex] = images
        return starts

    def _extended(self, starts: IntArray, effort: Effort, share: float) -> tuple[IntArray, FloatArray]:
        starts, groups = np.ascontiguousarray(starts, dtype=np.int32), np.arange(len(starts) + 1)
        return extend_each(self.inputs, starts, groups, effort.width, effort.reach, int(effort.work * share))[
            :2
        ]

    def _best_places(
        self, found: list[tuple[IntArray, FloatArray]], count: int
    ) -> tuple[IntArray, FloatArray]:
        images, gains = (np.concatenate(column) for column in zip(*found, strict=True))
        order = np.argsort(-gains.round(6), kind="stable")
        kept = order[distinct_places(images[order], self.shape.vertex_weights, count)]
        return images[kept], gains[kept]

    def _support(self, images: IntArray) -> FloatArray:
        """(mappings, vertices): how firmly each is held in its place; negative if it looks wrong."""
        compared, shape = Compared(self.shape, self.ratios, images), self.shape
        ends = np.zeros((len(shape.edges), shape.size))
        ends[np.arange(len(ends)), shape.sources] = ends[np.arange(len(ends)), shape.targets] = 1
        edges = np.where(compared.matched, 1.0, -0.5 * compared.joined * (self.ratios.edges[:, 0] > 0)) @ ends
        return np.where(compared.present, edges - 2.5 * compared.wrong_type, -np.inf)

    def _cores(self, images: IntArray) -> IntArray:
        """The firmer half of each mapping."""
        support = self._support(images) + self.rng.random(images.shape) / 4
        ranks = np.argsort(np.argsort(-support, axis=1), axis=1)
        return np.where(ranks <= (images >= 0).sum(axis=1, keepdims=True) // 3, images, -1)

    def _loosened(self, images: IntArray) -> IntArray:
        """The mapping without its doubtful vertices, and smaller and smaller firm parts of it."""
        support = self._support(images[None])[0]
        kept = [support > 0, support > 1]
        for share in (0.6, 0.3, 0.3, 0.0, 0.0):
            part = np.zeros(self.shape.size, dtype=bool)
            merits = support + 3 * self.rng.random(self.shape.size)
            for _ in range(1 + int(share * np.count_nonzero(images >= 0))):
                part[np.argmax(np.where(part, -np.inf, merits + 3 * self.shape.linked[part].sum(axis=0)))] = (
                    True
                )
            kept.append(part)
        # Only the first few may get their turn.
        order = [0, *1 + self.rng.permutation(len(kept) - 1)]
        return np.ascontiguousarray(np.where(kept, images, -1)[order], dtype=np.int32)

    def _with_part(self, images: IntArray, part: BoolArray, alone: IntArray) -> IntArray:
        """Give each mapping the next best place for a disconnected part, unless it has one nearly as good."""
        alone = np.where(part, alone, -1)
        held, offered = (
            Compared(self.shape, self.ratios, np.where(part, each, -1)).cost for each in (images, alone)
        )
        turn = 0
        for row, mapping in enumerate(images):
            margin = LINK / 2 if (mapping[part] >= 0).any() else 0
            for attempt in range(turn, turn + min(len(alone), 2 * self.shape.size)):
                choice = attempt % len(alone)
                if not set(alone[choice, part].tolist()) & set(mapping[~part & (mapping >= 0)].tolist()):
                    if offered[choice] < held[row] - margin:
                        mapping[part], turn = alone[choice, part], attempt + 1
                    break
        return images


def _twins(shape: Shape) -> IntArray:
    example = shape.adjacency
    owners = np.repeat(np.arange(shape.size), np.diff(example.starts)).tolist()
    keys = [[code, row] for code, row in zip(example.types.tolist(), shape.rules.rows.tolist(), strict=True)]
    for owner, other, kind in zip(owners, example.neighbours.tolist(), example.kinds.tolist(), strict=True):
        keys[owner] += [other, kind]
    codes: dict[tuple[int, ...], int] = {}
    return np.array([codes.setdefault(tuple(key), len(codes)) for key in keys])
