"""Search the vertices of a stored graph, and walk from them, at a cost that depends on what is shown."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...model.address import Address
from ...model.arrays import BoolArray, Column, IntArray, object_array
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.graph import Graph, Subgraph
from ...store.connection import Store
from ..sources.cache import remembered
from ..sources.graph import GraphSource
from ..sources.stored import again_if_replaced, open_source
from .finding import folded, search_words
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

    Case and accents do not count. `NAME=VALUE` asks for exactly that value of one property, and commas part
    searches whose results are joined. Whole matches come first, and then the best connected.
    """
    address = Address.parse(address)
    source = open_source(store, address.graph)
    index = _index(source)
    fit = index.search(text)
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
def identify(store: Store, graph: str, text: str) -> list[str]:
    """The ids behind a pasted list of ids or captions, parted by lines, commas or spaces."""
    index = _index(open_source(store, graph))
    items = [line.strip() for line in text.splitlines() if line.strip()]
    # An id may hold any of these, so only what is no id is parted further.
    for separator in (r"[,;\t]", r"\s"):
        items = [
            part
            for item in items
            for piece in ([item] if index.named(item) else re.split(separator, item))
            if (part := piece.strip() if index.named(piece.strip()) else piece.strip(" '\"[]"))
        ]
        if len(items) > MAX_VERTICES:
            raise LimitError(f"At most {MAX_VERTICES} vertices can be picked at once.")
    found = {item: index.named(item) for item in items}
    for item, ids in found.items():
        if len(ids) > 1:
            raise InputError(f"{len(ids):,} vertices are called {item!r}. Search for it, and pick one.")
        if not ids:
            raise NotFoundError.among("vertex", item, index.graph.ids[:50_000])
    return list(dict.fromkeys(ids[0] for ids in found.values()))


@again_if_replaced
def surroundings(store: Store, graph: str, vertex: str) -> Subgraph:
    """A vertex with a few of its neighbours."""
    incidence = _index(open_source(store, graph)).incidence
    (centre,) = incidence.graph.positions([vertex])
    return Subgraph(incidence.graph, np.sort(np.r_[centre, incidence.neighbours(centre)[:NEIGHBOURS_ADDED]]))


class VertexIndex:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.incidence = graph, Incidence(graph)

    def search(self, text: str) -> IntArray:
        """For each vertex: 0 if it does not fit, and otherwise more for each word that is a whole value."""
        fit = self._fit(text)
        # A comma inside a value, as in an address, is found as it stands.
        if not fit.any() and len(parts := re.findall(r"[^,;]*[^,;\s]", text)) > 1:
            fit = np.max([self._fit(part) for part in parts[:MAX_VERTICES]], axis=0)
        return fit

    def named(self, name: str) -> list[str]:
        """The id `name`, or else the ids of all the vertices with that caption."""
        if name in self.graph.position_of or not name:
            return [name] if name else []
        ids: list[str] = self.graph.ids[_any([self._captions], folded(name), whole=True)].tolist()
        return ids

    def _fit(self, text: str) -> IntArray:
        fit = np.ones(self.graph.n_vertices, dtype=np.int64)
        everything = [each for _, each in self._columns]
        words = search_words(re.sub(r"\s*=\s*", "=", folded(text)))
        whole_text = " ".join(words)
        while words:
            name, _, value = words[0].partition("=")
            if value and (named := [each for key, each in self._columns if key == name]):
                # The value is the longest run of words that some vertex has, as in type=Public order.
                for length in range(len(words), 0, -1):
                    found = _any(named, " ".join([value, *words[1:length]]).strip("'\""), whole=True)
                    if found.any():
                        break
                fit, words = fit * found, words[length:]
            else:
                fit *= _any(everything, word := words.pop(0), whole=False)
                fit += (fit > 0) & _any(everything, word, whole=True)
        if whole_text:
            fit += (fit > 0) & _any([self._columns[0][1], self._captions], whole_text, whole=True)
        return fit

    @cached_property
    def _captions(self) -> "pl.Series":
        graph = self.graph
        if graph.captions:
            return _searchable(object_array(list(map(graph.caption, range(graph.n_vertices)))))
        return dict(self._columns[::-1])[folded(graph.caption_name or "id")]

    @cached_property
    def _columns(self) -> list[tuple[str, "pl.Series"]]:
        import polars as pl

        columns = [("id", self.graph.ids), *self.graph.properties.items()]
        searchable = [(folded(name), _searchable(column)) for name, column in columns]
        if types := self.graph.vertex_types:
            for place in range(max(map(len, types.labels), default=0)):
                labels = [folded("".join(each[place : place + 1])) for each in types.labels]
                searchable.append(("type", pl.Series(labels).gather(types.codes)))
        return searchable


def _index(source: GraphSource) -> VertexIndex:
    record = source.record
    if record.kind != "graph":
        raise InputError(f"{record.name} holds Reddit data, where the examples are whole subreddits.")
    key = record.key, record.fingerprint, tuple(record.captions.items()), "vertex index"
    # Keystrokes arrive faster than a large graph does, and each would pull it again.
    with _pulling[hash(key) % len(_pulling)]:
        return remembered(key, record.vertices + record.edges // 10, lambda: VertexIndex(source.host))


def _searchable(column: Column) -> "pl.Series":
    import polars as pl

    if column.dtype.kind in "iuf":
        return pl.Series(column)
    return pl.Series(["" if each is None else folded(str(each)) for each in column.tolist()])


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
