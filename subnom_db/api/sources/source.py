"""What a query may ask of a graph, wherever that is kept."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...model.address import GIVEN, Address, BlockPath
from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.edges import locate_edges
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy, Level
from ...model.packed import unpack_graph
from ...model.records import Example, GraphRecord

if TYPE_CHECKING:
    from ...engine.deltas.protocol import Delta
    from ...engine.deltas.registry import SavedModel
    from ...model.requests import DeltaSettings


class Source(ABC):
    """One graph, read-only. The same block is always the same object."""

    record: GraphRecord

    @property
    @abstractmethod
    def host(self) -> Graph:
        """The whole graph."""

    @abstractmethod
    def hierarchy(self, name: str) -> Hierarchy:
        """Every block of a hierarchy, as positions in `host`."""

    @abstractmethod
    def has_blocks(self, address: Address) -> bool:
        """Whether there are blocks under `address`. A wrong address raises NotFoundError."""

    @abstractmethod
    def level(self, scope: Address, depth: int) -> Level:
        """The blocks under `scope` whose paths are `depth` long, without their contents."""

    @abstractmethod
    def blocks(
        self, hierarchy: str, paths: Sequence[BlockPath], *, surroundings: bool = True
    ) -> list[Subgraph]:
        """Blocks that are known to exist, in the order of `paths`.

        Without `surroundings`, each may come as a graph of its own, which saves reading the whole graph.
        """

    def block(self, address: Address, *, surroundings: bool = True) -> Subgraph:
        self.has_blocks(address)
        return self.blocks(address.hierarchy, [address.path], surroundings=surroundings)[0]

    def vertices(self, ids: Sequence[str]) -> Subgraph:
        """Those vertices, inside the deepest given block that holds them and more."""
        members = self.kept(np.unique(self.host.positions(ids)))
        around = self.hierarchy(GIVEN).enclosing(self.host, members).path
        return Subgraph(self.host, members, self.blocks(GIVEN, [around])[0])

    def has_vertex(self, vertex: str) -> bool:
        return vertex in self.host.position_of

    def kept(self, members: IntArray) -> IntArray:
        """`members`, less any that this source was opened without."""
        return members

    def signatures(self, hierarchy: str, level: Level) -> FloatArray:
        """A row for each block of `level`."""
        from ...engine.describe.signature import signatures_of_blocks

        return signatures_of_blocks(self.blocks(hierarchy, level.paths()))

    def blocks_where(self, predicate: str, scope: Address, level: Level) -> Level:
        """The blocks of `level` for which a Cypher predicate holds."""
        raise _needs_database()

    def vertices_where(self, predicate: str) -> BoolArray:
        """For each vertex of `host`, whether a Cypher predicate holds."""
        raise _needs_database()

    def candidate_rows(self, cypher: str) -> list[IntArray]:
        """For each row of the user's statement, the ascending positions of its vertices; -1 if unknown."""
        raise _needs_database("candidates")

    def saved_models(self) -> "Sequence[SavedModel]":
        return ()

    def delta(self, name: str, settings: "DeltaSettings") -> "Delta[Any]":
        from ...engine.deltas.registry import make_delta

        return make_delta(name, settings, graph_kind=self.record.kind, saved=self.saved_models)


class Sources(dict[str, Source]):
    """The graphs of one piece of work, by name."""

    def __init__(self) -> None:
        self.examples: dict[Example, Subgraph] = {}

    def parse(self, text: str | Address) -> Address:
        return Address.parse(text)

    def name(self, address: Address) -> str:
        return str(address)

    def blocks(self, addresses: Sequence[Address], *, surroundings: bool = True) -> list[Subgraph]:
        """Blocks that are known to exist, pulled a hierarchy at a time."""
        found: dict[Address, Subgraph] = {}
        for root in dict.fromkeys(address.at(()) for address in addresses):
            paths = [address.path for address in addresses if address.at(()) == root]
            pulled = self[root.graph].blocks(root.hierarchy, paths, surroundings=surroundings)
            found.update(zip(map(root.at, paths), pulled, strict=True))
        return [found[address] for address in addresses]

    def of(self, example: Example) -> Source | None:
        """None for an example that is a graph of its own."""
        return None if example.stands_alone else self[self.parse(example.address).graph]

    def example(self, example: Example) -> Subgraph:
        if example not in self.examples:
            if (source := self.of(example)) is None:
                self.examples[example] = Subgraph.whole(_own_graph(example))
            elif example.vertex_ids is None:
                self.examples[example] = source.block(self.parse(example.address))
            else:
                self.examples[example] = _with_edges(source.vertices(example.vertex_ids), example.packed)
        return self.examples[example]


def _with_edges(vertices: Subgraph, packed: bytes | None) -> Subgraph:
    """Those of an example's edges that the graph still has."""
    if packed is None:
        return vertices
    edges, host = locate_edges(unpack_graph(packed), vertices.host), vertices.host
    return replace(vertices, edges=np.intersect1d(edges, host.edges_among(vertices.members)))


def _own_graph(example: Example) -> Graph:
    if example.pattern is not None:
        from ...engine.patterns.sketch import pattern_graph

        return pattern_graph(example.pattern)
    assert example.packed is not None
    return unpack_graph(example.packed)


def _needs_database(setting: str = "where") -> InputError:
    return InputError(f"`{setting}` is Cypher, so it needs a stored graph: see subnom_db.connect.")
