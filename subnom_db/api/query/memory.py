"""Nominate in graphs that are in memory, with no database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from ...engine.deltas.protocol import Delta
from ...engine.deltas.registry import make_delta
from ...engine.nominate.ranking import rank
from ...interop.convert import as_reading, vertex_ids
from ...model.address import Address, BlockPath
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.html import html_table
from ...model.reading import Reading, ReadOptions
from ...model.records import QuerySettings
from .search import delta_settings, grow_hierarchy, query_settings


@dataclass(frozen=True)
class Match:
    rank: int
    block: str
    """Its path, or its number among the grown candidates."""
    delta: float
    probability: float
    subgraph: Subgraph
    evidence: Mapping[str, float]

    @property
    def vertices(self) -> list[str]:
        return list(self.subgraph.ids)


@dataclass(frozen=True, repr=False)
class Matches(Sequence[Match]):
    """A ranking, best first."""

    matches: tuple[Match, ...]
    used: str

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> "Matches": ...
    def __getitem__(self, index: int | slice) -> "Match | Matches":
        return replace(self, matches=self.matches[index]) if isinstance(index, slice) else self.matches[index]

    def __len__(self) -> int:
        return len(self.matches)

    def __iter__(self) -> Iterator[Match]:
        return iter(self.matches)

    def rows(self) -> list[dict[str, Any]]:
        """Ready for a data frame."""
        names = ("rank", "block", "delta", "probability")
        return [{name: getattr(m, name) for name in names} | {"size": m.subgraph.size} for m in self]

    def __repr__(self) -> str:
        lines = [
            f"{m.rank:>3}  {m.block}  Δ={m.delta:.3f}  probability={m.probability:.2f}" for m in self[:10]
        ]
        return "\n".join([f"{len(self)} matches, by {self.used}", *lines])

    def _repr_html_(self) -> str:
        return html_table(self.rows(), f"By {self.used}")


def nominate(
    graph: Any,
    *examples: Any,
    scope: str = "",
    levels: Sequence[str] | None = None,
    coords: Sequence[str] | None = None,
    delta: str | Delta[Any] = "default",
    **settings: Any,
) -> Matches:
    """Rank the blocks under `scope`, or candidates grown to fit, by their Δ to the closest example.

    `graph` is what `read_graph` returns, or a networkx, igraph, scipy or data-frame graph whose vertex
    attributes `levels` name its blocks. An example is a block path such as "left/precuneus", a collection
    of vertex ids, a networkx or igraph graph of its own, or a `Subgraph`. `settings` are `QuerySettings`.

    >>> import networkx
    >>> two_cliques = networkx.barbell_graph(6, 20)
    >>> sorted(nominate(two_cliques, range(6))[0].vertices)
    ['26', '27', '28', '29', '30', '31']
    """
    chosen = query_settings(settings)
    if chosen.where or chosen.without_outliers or chosen.vertices:
        raise InputError("where, vertices and without_outliers need a stored graph: see subnom_db.connect.")
    options = ReadOptions(levels=tuple(levels) if levels else None, coords=tuple(coords) if coords else None)
    reading = graph if isinstance(graph, Reading) else as_reading(graph, None, options)
    wanted = [_example(reading, example, options) for example in examples]
    if not wanted:
        raise InputError("Give at least one example.")
    candidates = _candidates(reading, wanted, _path(scope), chosen)
    ranking = rank(
        wanted, candidates, make_delta(delta, delta_settings(chosen)) if isinstance(delta, str) else delta
    )
    matches = (
        Match(
            place + 1,
            "/".join(candidates[candidate].path),
            float(ranking.delta[place]),
            float(ranking.probability[place]),
            candidates[candidate],
            {name: float(values[place]) for name, values in ranking.evidence.items()},
        )
        for place, candidate in enumerate(ranking.order[: chosen.top].tolist())
    )
    return Matches(tuple(matches), ranking.used)


def _path(text: str) -> BlockPath:
    return Address.parse(f"graph:{text}").path


def _example(reading: Reading, example: Any, options: ReadOptions) -> Subgraph:
    if isinstance(example, Subgraph):
        return example
    if isinstance(example, str):
        return reading.hierarchy.subgraph(reading.graph, _path(example))
    if isinstance(example, set | frozenset | Sequence) or getattr(example, "ndim", None) == 1:
        members = np.unique(reading.graph.positions(map(str, example)))
    elif getattr(example, "_graph", None) is not None:
        # A networkx subgraph view, which is part of the graph.
        members = np.unique(reading.graph.positions(vertex_ids(example)))
    else:
        return Subgraph.whole(as_reading(example, None, replace(options, levels=None)).graph)
    return Subgraph(reading.graph, members, reading.hierarchy.enclosing(reading.graph, members))


def _candidates(
    reading: Reading, examples: Sequence[Subgraph], path: BlockPath, settings: QuerySettings
) -> list[Subgraph]:
    scope = reading.hierarchy.subgraph(reading.graph, path)
    blocks: list[Subgraph] = []
    parents = [scope]
    for level in range(1, reading.hierarchy.depth + 1):
        parents = [
            Subgraph(scope.host, reading.hierarchy.blocks[child], parent, child)
            for parent in parents
            for child in reading.hierarchy.children(parent.path)
        ]
        blocks += parents if settings.level in (level, "all") else []
    if settings.grow or not reading.hierarchy.children(path):
        grown = grow_hierarchy(examples, scope, [block.members for block in blocks], settings)
        return [Subgraph(scope.host, grown.blocks[child], scope, child) for child in grown.children()]
    return blocks
