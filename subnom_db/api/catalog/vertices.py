"""Search the vertices of a stored graph, and walk from them, at a cost that depends on what is shown."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...model.address import Address
from ...model.arrays import BoolArray, Column, IntArray
from ...model.errors import InputError, LimitError
from ...model.graph import Graph, Subgraph
from ...store.connection import Store
from ..sources.cache import remembered
from ..sources.graph import GraphSource
from ..sources.stored import again_if_replaced, open_source
from .finding import search_words
from .picture import MAX_VERTICES, Incidence, Picture, Vertex

if TYPE_CHECKING:
    import polars as pl

NEIGHBOURS_ADDED = 25
_pulling = [threading.Lock() for _ in range(64)]


@again_if_replaced
def find_vertices(
    store: Store, address: str | Address, text: str = "", *, offset: int = 0, limit: int = 20
) -> list[Vertex]:
    """The vertices of a graph or block that have every word of `text` in their id, type or a property.

    Case does not count, and `NAME=VALUE` asks for exactly that value of one property. Whole matches come
    first, and then the best connected.
    """
    address = Address.parse(address)
    source = open_source(store, address.graph)
    index = _index(source)
    fit = index.fit(search_words(text))
    found = np.flatnonzero(fit)
    if address != Address(address.graph):
        found = np.intersect1d(found, source.block(address).members, assume_unique=True)
    standing = fit[found] * (2 * index.graph.n_edges + 1) + index.incidence.counts[found]
    # The position makes the order total, so that pages neither overlap nor skip.
    order = found - standing * index.graph.n_vertices
    if offset + limit < len(found):
        first = np.argpartition(order, offset + limit)[: offset + limit]
        found, order = found[first], order[first]
    return index.incidence.vertices(found[np.argsort(order)][offset:])


@again_if_replaced
def neighbourhood(store: Store, graph: str, vertices: Sequence[str], *, around: str | None = None) -> Picture:
    """Some `vertices` and the edges among them, with the next few neighbours of the vertex `around`."""
    if len(vertices) > MAX_VERTICES:
        raise LimitError(f"A picture can have at most {MAX_VERTICES} vertices.")
    incidence = _index(open_source(store, graph)).incidence
    shown = incidence.graph.positions(dict.fromkeys([*vertices, *([] if around is None else [around])]))
    if around is not None:
        further = incidence.neighbours(int(incidence.graph.positions([around])[0]))
        room = min(NEIGHBOURS_ADDED, max(0, MAX_VERTICES - len(shown)))
        shown = np.r_[shown, further[~np.isin(further, shown)][:room]]
    return incidence.picture(shown)


@again_if_replaced
def surroundings(store: Store, graph: str, vertex: str) -> Subgraph:
    """A vertex with a few of its neighbours."""
    incidence = _index(open_source(store, graph)).incidence
    (centre,) = incidence.graph.positions([vertex])
    return Subgraph(incidence.graph, np.sort(np.r_[centre, incidence.neighbours(centre)[:NEIGHBOURS_ADDED]]))


class VertexIndex:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.incidence = graph, Incidence(graph)

    def fit(self, words: Sequence[str]) -> IntArray:
        """For each vertex: 0 if it lacks a word, and otherwise more for each word that is a whole value."""
        fit = np.ones(self.graph.n_vertices, dtype=np.int64)
        for word in words:
            name, _, value = word.casefold().partition("=")
            if value and (named := [each for key, each in self._columns if key == name]):
                fit *= _any(named, value, whole=True)
            else:
                everything = [each for _, each in self._columns]
                fit *= _any(everything, word.casefold(), whole=False)
                fit += (fit > 0) & _any(everything, word.casefold(), whole=True)
        if words:
            names = [each for key, each in self._columns if key in self._naming]
            fit += (fit > 0) & _any(names, " ".join(words).casefold(), whole=True)
        return fit

    @property
    def _naming(self) -> tuple[str, str]:
        return "id", (self.graph.caption_name or "id").casefold()

    @cached_property
    def _columns(self) -> list[tuple[str, "pl.Series"]]:
        import polars as pl

        columns = [("id", self.graph.ids), *self.graph.properties.items()]
        searchable = [(name.casefold(), _searchable(column)) for name, column in columns]
        if types := self.graph.vertex_types:
            for place in range(max(map(len, types.labels), default=0)):
                labels = ["".join(each[place : place + 1]).casefold() for each in types.labels]
                searchable.append(("type", pl.Series(labels).gather(types.codes)))
        return searchable


def _index(source: GraphSource) -> VertexIndex:
    record = source.record
    if record.kind != "graph":
        raise InputError(f"{record.name} holds Reddit data, where the examples are whole subreddits.")
    key = record.key, record.fingerprint, "vertex index"
    # Keystrokes arrive faster than a large graph does, and each would pull it again.
    with _pulling[hash(key) % len(_pulling)]:
        return remembered(key, record.vertices + record.edges // 10, lambda: VertexIndex(source.host))


def _searchable(column: Column) -> "pl.Series":
    import polars as pl

    if column.dtype.kind in "iuf":
        return pl.Series(column)
    return pl.Series(["" if each is None else str(each).casefold() for each in column.tolist()])


def _any(columns: Sequence["pl.Series"], word: str, *, whole: bool) -> BoolArray:
    """A number matches only as a whole: every coordinate holds every digit."""
    import polars as pl

    number = pl.Series([word]).cast(pl.Float64, strict=False)[0]
    found = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        if column.dtype == pl.String:
            found |= (column == word if whole else column.str.contains(word, literal=True)).to_numpy()
        elif number is not None:
            found |= column.to_numpy() == number
    return found
