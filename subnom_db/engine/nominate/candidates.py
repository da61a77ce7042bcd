"""The candidates of a search by example: exact occurrences, near misses, and regions of the same kind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.graph import Subgraph
from ...model.progress import progress
from ...model.requests import DeltaSettings
from ..context.sides import places as places_in
from ..deltas.default import DefaultDelta
from ..deltas.fits import FitDelta
from ..deltas.found import Found
from ..describe.signature import signatures, signatures_of_graphs
from ..grow.regions import CohesiveSets, aligned_place, distinct, like_blocks
from ..grow.search_graph import SearchGraph
from ..limits import MAX_EXACT_VERTICES, MAX_FITTED_VERTICES
from ..patterns.chance import surprise
from ..patterns.compare import Compared
from ..patterns.exact import exact_occurrences
from ..patterns.near_misses import NearMissSearch
from ..patterns.ratios import log_ratios_of
from ..patterns.shape import Shape
from ..patterns.shared import importance_of
from ..patterns.values import split_features
from ..patterns.variety import Places
from ..patterns.words import differences
from .ranking import rank
from .shortlist import Pool, shortlist

_EXACT_STEPS, _EXACT_SAMPLE = 5_000_000, 500
_CLOSE = 0.75
"""The share of the example's links that a close fit has."""
_POOLS, _REGIONS, _SPARE = 40, 20, 20
_BRIEF, _EXHAUSTIVE = 0.15, 20
_SMALL = 8
"""Up to this size the search finds an untyped example without pools to start from."""


class Tier(IntEnum):
    ALIGNED, EXACT, CLOSE, BLOCK, LOOSE = range(5)


@dataclass(frozen=True, eq=False)
class Candidate(Found):
    tier: Tier = Tier.BLOCK
    example: int = 0
    mapping: IntArray | None = None
    compared: Compared | None = None
    row: int = 0
    """Its row in `compared`."""

    def differences(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return differences(self.compared, self.row, features) if self.compared else ()


class Proposal:
    """`free` says which positions of the scope's host may be used."""

    def __init__(
        self,
        examples: Sequence[Subgraph],
        scope: Subgraph,
        settings: DeltaSettings,
        free: BoolArray,
        top: int,
        blocks: Sequence[IntArray] = (),
        fixed: Sequence[str] = (),
    ) -> None:
        self.examples, self.scope, self.settings, self.top = examples, scope, settings, top
        self.blocks, self.fixed, self.allowed = blocks, fixed, free
        self.exact_sets: set[bytes] = set()
        # Those that overlap an example in its own graph are not all looked for.
        self.all_exact_known = not any(
            each.host is scope.host and free[each.members].any() for each in examples
        )

    @cached_property
    def candidates(self) -> list[Candidate]:
        found: list[Candidate] = []
        with progress("Searching", len(self.examples) + 1) as advance:
            for number, shape in enumerate(self._shapes if self.free.any() else []):
                found += self._for_example(number, shape)
                advance(1)
            found += [] if self.fixed else self._blocks(self._shapes, found, self.blocks)
            advance(1)
        return self._varied(found)

    def copies(self, *, timed: bool) -> dict[Candidate, float]:
        """Only the exact occurrences and near misses, for where rules find most.

        Times tell more than a close fit does. So with them the search is brief, and each copy is given 0.
        Otherwise the best at each place has its probability of being a match.
        """
        copies = [
            each
            for number, shape in enumerate(self._shapes)
            if shape.size <= MAX_FITTED_VERTICES and self.free.any()
            for each in self._fitted(number, shape, self._exact(shape), brief=timed)
        ]
        places = [] if timed else self._varied(copies)
        ranking = rank(self.examples, places, FitDelta(self.vertex_settings))
        chances = zip(ranking.order.tolist(), ranking.probability.tolist(), strict=True)
        return dict.fromkeys(copies, 0.0) | {places[place]: chance for place, chance in chances}

    @cached_property
    def typed(self) -> bool:
        return any(Shape(each, self.scope.host, self.allowed, lenient=True).typed for each in self.examples)

    @cached_property
    def of_a_kind(self) -> bool:
        """Whether the examples are communities, whose likes need not be copies."""
        return not (self.typed or self.fixed) and all(map(is_community, self.examples))

    @cached_property
    def free(self) -> BoolArray:
        """The vertices that a near miss or a region may hold."""
        free = self.allowed.copy()
        for example in self.examples:
            if example.host is self.scope.host:
                free[example.members[~self._shareable(example) & ~np.isin(example.ids, self.fixed)]] = False
        return free

    @cached_property
    def _shapes(self) -> list[Shape]:
        return [
            Shape(each, self.scope.host, self.free, lenient=True, fixed=self.fixed) for each in self.examples
        ]

    def _shareable(self, example: Subgraph) -> BoolArray:
        """The vertices that a result may hold too, such as a category: typed, and mostly tied elsewhere."""
        shape = Shape(example, example.host, self.allowed, lenient=True)
        if not self.typed or not shape.embedded:
            return np.zeros(example.size, dtype=bool)
        inside = np.diff(shape.adjacency.starts)
        shareable: BoolArray = (2 * inside < shape.own_degrees) & (np.arange(example.size) != inside.argmax())
        return shareable

    def _for_example(self, number: int, shape: Shape) -> Iterator[Candidate]:
        example, exact, aligned = shape.subgraph, self._exact(shape), []
        # Types say more than an alignment does, if they find an occurrence or the graph would meet itself.
        # So do perfect copies beside the example, among which a symmetry could only pick at random.
        inside = example.host is self.scope.host and places_in(self.scope, example.members).min() >= 0
        told = (inside or len(exact)) if self.typed else inside and self._is_repeated(shape, exact)
        if shape.embedded and not self.fixed and not told:
            aligned = aligned_place(example, self.scope, self.vertex_settings, self.free)
        fitted = []
        if shape.size <= MAX_FITTED_VERTICES:
            fitted = list(self._fitted(number, shape, exact, brief=bool(aligned)))
        for members in aligned:
            same = (each for each in fitted if np.array_equal(each.members, members))
            best = min(same, key=lambda each: each.misfit or 0, default=None)
            yield replace(best, tier=Tier.ALIGNED) if best else self._candidate(members, Tier.ALIGNED, number)
        if shape.size <= MAX_FITTED_VERTICES:
            yield from fitted
            return
        for images in shape.index.positions[exact]:
            yield Candidate(
                self.scope.host,
                np.sort(images),
                self.scope,
                exact=True,
                misfit=0,
                tier=Tier.EXACT,
                example=number,
                mapping=images,
            )
        for members in self._cohesive_sets(example).best(_REGIONS):
            # It takes the place of a block that it nearly equals, unless whole communities are wanted.
            yield self._candidate(members, Tier.LOOSE if self.of_a_kind else Tier.BLOCK, number)

    def _is_repeated(self, shape: Shape, exact: IntArray) -> bool:
        """Whether the example's own parent holds a copy of it with no further edges and like weights."""
        example = shape.subgraph
        if not len(exact) or (example.parent is not None and example.parent.size < self.scope.size):
            return False
        places = signatures(self.scope.host, list(np.sort(shape.index.positions[exact], axis=1)))
        return bool((places == signatures_of_graphs([example.graph])).all(axis=1).any())

    def _exact(self, shape: Shape) -> IntArray:
        """All the exact occurrences if they are few, and otherwise some around each of many vertices."""
        if shape.size > MAX_EXACT_VERTICES:
            self.all_exact_known = False
            return np.zeros((0, shape.size), dtype=np.int64)
        limit = max(_EXACT_SAMPLE, 3 * self.top) if shape.size <= MAX_FITTED_VERTICES else self.top
        images, complete, gave_up = exact_occurrences(shape, limit, _EXACT_STEPS)
        self.all_exact_known &= complete
        if not complete and not gave_up:
            centre = int(shape.linked.sum(axis=1).argmax())
            images = np.vstack(
                [exact_occurrences(shape, limit, _EXACT_STEPS, centre).images, images[: self.top]]
            )
        if complete and shape.subgraph.host is self.scope.host:
            # A copy may have a few vertices in common with the example.
            everywhere = Shape(shape.subgraph, self.scope.host, self.allowed, lenient=True, fixed=self.fixed)
            more = exact_occurrences(everywhere, limit, _EXACT_STEPS // 10).images
            shared = np.count_nonzero(~self.free[shape.index.positions[more]], axis=1)
            images = np.vstack([images, more[(shared > 0) & (3 * shared <= shape.size)]])
        self.exact_sets.update(row.tobytes() for row in np.sort(shape.index.positions[images], axis=1))
        return images

    def _fitted(self, number: int, shape: Shape, exact: IntArray, *, brief: bool) -> Iterator[Candidate]:
        others = [*self.examples[number + 1 :], *self.examples[:number]]
        importance = importance_of(shape, others, self.settings.seed)
        ratios = log_ratios_of(shape, self.settings.features, importance)
        # A copy is only the second guess where the example has a counterpart, or is a community.
        effort = (_BRIEF if brief or self.of_a_kind else 1) / max(len(self.examples) / 3, 1)
        search = NearMissSearch(
            shape, ratios, self.settings.seed, _EXHAUSTIVE if self.settings.exhaustive else effort
        )
        marked = self.typed or bool(self.fixed)
        has_cycles = shape.size <= len(shape.pairs[0])
        known = (
            np.vstack([exact, shape.conditions.starts(shape.free, 5 * self.top)])
            if shape.conditions
            else exact
        )
        if has_cycles and shape.size > _SMALL and not (brief or marked):
            starts = np.vstack([self._in_pools(search), known])
            images = np.vstack([search.without_guesses(search.best(self.top, starts)), exact])
        else:
            images = np.vstack([search.best(self.top, known), exact])
        # A pattern's conditions must be met, and a single vertex is no likeness of several.
        images = images[shape.meets_conditions(images) & ((images >= 0).sum(axis=1) >= min(shape.size, 2))]
        compared = Compared(shape, ratios, images)
        surprises, mappings = surprise(compared), shape.index.in_graph(images)
        close = marked | (compared.linked.sum(axis=1) >= _CLOSE * len(shape.pairs[0]))
        for row in range(len(images)):
            yield Candidate(
                self.scope.host,
                np.sort(shape.index.positions[compared.members(row)]),
                self.scope,
                misfit=float(compared.delta[row]),
                surprise=float(surprises[row]),
                exact=bool(compared.exact[row]),
                is_marked=marked or shape.subgraph.host.times is not None,
                tier=Tier.EXACT if compared.exact[row] else Tier.CLOSE if close[row] else Tier.LOOSE,
                example=number,
                mapping=mappings[row],
                compared=compared,
                row=row,
                edges=None
                if shape.is_pattern
                else np.unique(compared.their_edges[row, compared.matched[row]]),
            )

    def _in_pools(self, search: NearMissSearch) -> IntArray:
        """Fits where short cycles suggest a copy. Without types, little else says where to start."""
        index, sets = search.shape.index, self._cohesive_sets(search.shape.subgraph)
        best = sets.best(max(_POOLS // len(self.examples), 5))
        return search.within(
            (index.vertex_at[sets.around(members)] for members in best),
            lambda vertices: index.vertex_at[sets.around(index.positions[vertices], reach=2)],
        )

    def _cohesive_sets(self, example: Subgraph) -> CohesiveSets:
        return CohesiveSets(example, self._search_graph, self.scope.host, self.settings.seed)

    def _blocks(
        self, shapes: list[Shape], found: list[Candidate], blocks: Sequence[IntArray]
    ) -> list[Candidate]:
        """Blocks are worth estimating for a community, and for an example of which nothing is a copy."""
        copied = {
            each.example for each in found if each.exact or (each.tier == Tier.CLOSE and each.surprise > 0)
        }
        wanting = [
            shape.subgraph
            for number, shape in enumerate(shapes)
            if shape.size > MAX_FITTED_VERTICES
            or not (self.typed or shape.is_pattern or (number in copied and not self.of_a_kind))
        ]
        if not wanting or not self.free.any():
            return []
        like = like_blocks(wanting, self.scope, blocks, self.free, self.settings.seed)
        regions, settings = [self._candidate(members, Tier.BLOCK) for members in like], self.vertex_settings
        kept = shortlist(wanting, Pool.of(regions), DefaultDelta(settings), settings, self.top)
        return [regions[place] for place in kept.tolist()]

    def _varied(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """One candidate for each place. Exact variations fill the room that is left."""
        places, kept = Places(), []
        # The default Δ takes far longer to compare a fit than the search does to find it.
        few, many = _REGIONS * len(self.examples), 2 * self.top + _SPARE + len(self.examples)
        variations: dict[bytes, Candidate] = {}
        for example in self.examples:
            if example.host is self.scope.host:
                places.add(example.members[~np.isin(example.ids, self.fixed)].tolist())
        for candidate in sorted(candidates, key=lambda each: (each.tier, round(each.misfit or 0, 9))):
            if candidate.mapping is None or candidate.compared is None:
                kept.append(candidate)
            elif places.count >= (few if self.of_a_kind or candidate.tier == Tier.LOOSE else many):
                continue
            elif not places.has(candidate.mapping.tolist(), candidate.compared.shape.vertex_weights):
                places.add(candidate.members[~np.isin(candidate.ids, self.fixed)].tolist())
                kept.append(candidate)
            elif candidate.exact:
                variations.setdefault(candidate.members.tobytes(), candidate)
        if any(candidate.compared is None for candidate in kept):
            if self.of_a_kind:
                # A block is likelier to be the whole community than a near miss inside it is.
                kept.sort(key=lambda each: each.tier if each.tier != Tier.BLOCK else Tier.EXACT + 0.5)
            by_members = {id(candidate.members): candidate for candidate in kept}
            kept = [by_members[id(members)] for members in distinct(each.members for each in kept)]
        self.places = list(kept)
        for candidate in kept:
            variations.pop(candidate.members.tobytes(), None)
        return kept + list(variations.values())[: max(self.top - len(kept), 0)]

    def _candidate(self, members: IntArray, tier: Tier, example: int = 0) -> Candidate:
        return Candidate(self.scope.host, members, self.scope, tier=tier, example=example)

    @cached_property
    def vertex_settings(self) -> DeltaSettings:
        """Without the features that are properties of edges."""
        return replace(self.settings, features=split_features(self.settings.features, self.scope.host)[0])

    @cached_property
    def _search_graph(self) -> SearchGraph:
        directed = self.scope.host.directed and all(example.host.directed for example in self.examples)
        return SearchGraph.of(self.scope.host, np.flatnonzero(self.free), directed=directed)


def is_community(example: Subgraph) -> bool:
    """Whether half of its vertices' ties are to each other."""
    host = example.host
    if example.size == host.n_vertices:
        return False
    inside = np.bincount(example.members, minlength=host.n_vertices) > 0
    edges = np.flatnonzero(inside[host.sources] | inside[host.targets])
    pairs = np.unique(np.sort([host.sources[edges], host.targets[edges]], axis=0), axis=1)
    return bool(4 * inside[pairs].all(axis=0).sum() >= inside[pairs].sum())
