"""A graph in memory as a source."""

from collections.abc import Sequence

from ...model.address import GIVEN, Address, BlockPath
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy, Level
from ...model.reading import Reading
from ...model.records import GraphRecord, HierarchyRecord
from .source import Source, Sources


class MemorySource(Source):
    def __init__(self, reading: Reading) -> None:
        graph, self._hierarchy = reading.graph, reading.hierarchy
        given = HierarchyRecord(GIVEN, "", "", len(self._hierarchy.blocks) - 1, self._hierarchy.depth)
        self.record = GraphRecord(
            "", "", graph.n_vertices, graph.n_edges, graph.directed, hierarchies={GIVEN: given}
        )
        self._blocks: dict[BlockPath, Subgraph] = {(): self._hierarchy.subgraph(graph, ())}

    @property
    def host(self) -> Graph:
        return self._blocks[()].host

    def hierarchy(self, name: str) -> Hierarchy:
        return self._hierarchy

    def has_blocks(self, address: Address) -> bool:
        return bool(self._hierarchy.children(self._hierarchy.subgraph(self.host, address.path).path))

    def level(self, scope: Address, depth: int) -> Level:
        return Level.of([path for path in self._hierarchy.blocks if len(path) == depth]).under(scope.path)

    def blocks(
        self, hierarchy: str, paths: Sequence[BlockPath], *, surroundings: bool = True
    ) -> list[Subgraph]:
        return list(map(self._block, paths))

    def _block(self, path: BlockPath) -> Subgraph:
        if path not in self._blocks:
            self._blocks[path] = Subgraph(
                self.host, self._hierarchy.blocks[path], self._block(path[:-1]), path
            )
        return self._blocks[path]


class MemorySources(Sources):
    """One graph with no name, so that the address of a block is its path alone."""

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self[""] = MemorySource(reading)

    def parse(self, text: str | Address) -> Address:
        return text if isinstance(text, Address) else Address("", path=Address.parse(f"-:{text}").path)

    def name(self, address: Address) -> str:
        return str(Address("", path=address.path)).removeprefix(":")
