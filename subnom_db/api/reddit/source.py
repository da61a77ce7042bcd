"""A stored Reddit graph as the engine sees it. Blocks stay packed until something looks inside them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ...engine.reddit.delta import LazyGraph
from ...engine.reddit.paper_graph import block_graph, side_by_side
from ...engine.reddit.presence import PeriodListing
from ...engine.reddit.profile import PROFILE_VERSION, PeriodProfiles, Profile, describe_blocks
from ...engine.reddit.timeline import Timeline
from ...engine.reddit.tracking import Tracker
from ...model.address import GIVEN, Address, BlockPath
from ...model.errors import ChangedError, LimitError
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy, Level
from ...model.lineage import standing
from ...model.records import GraphRecord
from ...model.reddit import BlockName, Records, in_batches, unpack_records
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.reddit import BlockEntry, PeriodIndex, read_bundled, read_indexes, read_state
from ...store.reddit_lineage import read_renames
from ..sources.graph import GraphSource
from ..sources.source import Source

# As one graph in memory or as native nodes. Each takes about 500 bytes.
MAX_UNPACKED_VERTICES = 4_000_000


class RedditSource(GraphSource):
    """Each block is a graph of its own, with or without `surroundings`."""

    def __init__(self, store: Store, record: GraphRecord) -> None:
        super().__init__(store, record)
        self.state = read_state(store, record)
        self._indexes: dict[str, PeriodIndex] = {}

    @classmethod
    def open(cls, store: Store, graph: str) -> "RedditSource":
        return cls(store, find_graph(store, graph))

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(list(self.state.indexes), self._listing, self._profiles)

    def tracker(self, delta: str = "default") -> Tracker:
        """With people's decisions, and every period's sizes read at once."""
        self._read_indexes(self.state.indexes)
        decisions = standing(read_renames(self.store, self.record.key))
        return Tracker(self.timeline, list(decisions.values()), delta)

    def index(self, period: str) -> PeriodIndex:
        self._read_indexes([period])
        return self._indexes[period]

    def entries(self, path: BlockPath) -> dict[BlockName, BlockEntry]:
        """The subreddits at or under a path that is known to exist, in order."""
        self._read_indexes(periods := path[:1] or sorted(self.state.indexes))
        found = {
            (period, name): entry
            for period in periods
            for name in path[1:] or sorted(self.index(period).blocks)
            if (entry := self.index(period).blocks.get(name))
        }
        if not found:
            raise ChangedError()
        return found

    def records(self, names: Iterable[BlockName]) -> Iterator[tuple[BlockName, Records]]:
        """Period by period."""
        by_period = defaultdict(list)
        for period, subreddit in names:
            by_period[period].append(subreddit)
        for period, subreddits in by_period.items():
            for subreddit, data in read_bundled(self.store, self.index(period), subreddits, "records"):
                yield (period, subreddit), unpack_records(data)

    def blocks(
        self, hierarchy: str, paths: Sequence[BlockPath], *, surroundings: bool = True
    ) -> list[Subgraph]:
        self._hierarchy_key(hierarchy)
        sizes = {path: self._vertices(path) for path in paths if (GIVEN, path) not in self._pulled}
        positions = np.arange(max(sizes.values(), default=0), dtype=np.int32)
        for path, size in sizes.items():
            name = (path[0], path[1]) if len(path) == 2 else None
            graph = LazyGraph(partial(self._graph, path), size, self.timeline, name)
            self._pulled[GIVEN, path] = Subgraph(graph, positions[:size], path=path)
        return [self._pulled[GIVEN, path] for path in paths]

    @cached_property
    def host(self) -> Graph:
        return self.blocks(GIVEN, [()])[0].host

    def hierarchy(self, name: str) -> Hierarchy:
        self._hierarchy_key(name)
        check_unpacked_size(self.record.name, self.record.vertices)
        entries = self.entries(())
        sizes = [entry.vertices for entry in entries.values()]
        levels = np.array(list(entries), dtype=object).repeat(sizes, axis=0).T
        return Hierarchy.from_labels(np.arange(sum(sizes)), list(levels), ("period", "subreddit"))

    def level(self, scope: Address, depth: int) -> Level:
        self.row(scope)
        names = self.entries(scope.path) if depth <= 2 else {}
        return Level.of(list(dict.fromkeys(name[:depth] for name in names)))

    signatures = Source.signatures

    def vertices(self, ids: Sequence[str]) -> Subgraph:
        return Subgraph.whole(self.host.induced(np.unique(self.host.positions(ids))))

    def has_vertex(self, vertex: str) -> bool:
        """Its records are packed, so it knows a vertex only within a block."""
        return False

    def _read_indexes(self, periods: Iterable[str]) -> None:
        if missing := [period for period in periods if period not in self._indexes]:
            if not self.state.indexes.keys() >= set(missing):
                raise ChangedError()
            self._indexes |= read_indexes(self.store, self.state, missing)

    def _vertices(self, path: BlockPath) -> int:
        return sum(entry.vertices for entry in self.entries(path).values())

    def _graph(self, path: BlockPath) -> Graph:
        check_unpacked_size(str(Address(self.record.name, GIVEN, path)), self._vertices(path))
        graphs = {name: block_graph(name, records) for name, records in self.records(self.entries(path))}
        return side_by_side({name: graphs[name] for name in sorted(graphs)})

    def _listing(self, period: str) -> PeriodListing:
        index = self.index(period)
        sizes = {name: entry.size for name, entry in index.blocks.items()}
        left_out = {name: size for name, (size, _) in index.left_out.items()}
        return PeriodListing(sizes, left_out, index.only, len(index.days))

    def _profiles(self, period: str) -> PeriodProfiles:
        index = self.index(period)
        current = [name for name, entry in index.blocks.items() if entry.profile_version == PROFILE_VERSION]
        profiles = {
            name: Profile.unpack(data) for name, data in read_bundled(self.store, index, current, "profiles")
        }
        for blocks in in_batches(
            self.records([(period, name) for name in index.blocks if name not in profiles])
        ):
            profiles.update(zip((name for _, name in blocks.names), describe_blocks(blocks), strict=True))
        # An order that owes nothing to names or to the order of loading.
        names = sorted(profiles, key=lambda name: (profiles[name].size, profiles[name].statistics.tobytes()))
        return PeriodProfiles(period, names, [profiles[name] for name in names])


def check_unpacked_size(what: str, vertices: int) -> None:
    if vertices > MAX_UNPACKED_VERTICES:
        raise LimitError(
            f"{what} has {vertices:,} vertices, and at most {MAX_UNPACKED_VERTICES:,} can be unpacked at a "
            "time. Take one period or subreddit."
        )
