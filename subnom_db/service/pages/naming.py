"""What a query, its matches and their members are called, the same on every page."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cached_property

from ...api.catalog import listing as catalog
from ...api.questions.choice import question_of
from ...api.questions.question import Question
from ...api.sources.stored import StoredSources
from ...model.address import Address
from ...model.errors import ConflictError, NotFoundError
from ...model.limits import MAX_NOMINATIONS
from ...model.records import Example, QueryRecord
from ...model.requests import QuerySettings
from ...model.results import Nomination, QueryResult
from ...model.shapes import title_of
from ...model.text import counted, listed
from ...store.connection import Store
from .wording import block_name, place_name, words_for

_NAMED = 3
_LABEL_LENGTH = 70
# The title says these, or they do not change the ranking.
_UNSAID_SETTINGS = ("top", "vertices", "exact", "known", "grow")
# A list of queries does not pull a graph of more edges than this just to name an example.
_MOST_EDGES_FOR_A_LIST = 2_000_000


class Naming:
    """Names are read from the graph as it is now, so they follow a change of captions."""

    def __init__(self, store: Store, query: QueryRecord, sources: StoredSources | None = None) -> None:
        self.store, self.query, self._in_list = store, query, sources is not None
        self._sources = StoredSources(store) if sources is None else sources
        self._rows: dict[str | None, Nomination] = {}

    @classmethod
    def of(cls, store: Store, result: QueryResult) -> "Naming":
        naming = cls(store, result.query)
        naming._rows = {row.block: row for row in result}
        return naming

    @classmethod
    def of_each(cls, store: Store, queries: Sequence[QueryRecord]) -> list["Naming"]:
        sources = StoredSources(store)
        return [cls(store, query, sources) for query in queries]

    @cached_property
    def words(self) -> dict[str, str]:
        return words_for(self._sources[self.query.graph].record)

    @cached_property
    def reddit(self) -> bool:
        return self._sources[self.query.graph].record.kind == "reddit"

    @cached_property
    def question(self) -> Question:
        return question_of(self.query)

    @cached_property
    def title(self) -> str:
        title = "Occurrences of {}" if self.query.settings.exact else self.question.title
        return title.format(_some(list(dict.fromkeys(map(self.example, self.query.examples)))))

    @cached_property
    def setting(self) -> str:
        """Where it looked."""
        first = self.query.examples[0]
        address = None if first.stands_alone else Address.parse(first.address)
        origin = address and str(address.at(address.path[:-1]))
        place = f"From {place_name(origin)}, in" if origin and (origin,) != self.query.scopes else "In"
        return f"{place} {_some(list(map(place_name, self.query.scopes)))}"

    @property
    def details(self) -> dict[str, object]:
        query, usual = self.query, QuerySettings()
        chosen = {
            each.name.replace("_", " "): ", ".join(map(str, value)) if isinstance(value, tuple) else value
            for each in fields(usual)
            if each.name not in _UNSAID_SETTINGS
            and (value := getattr(query.settings, each.name)) != getattr(usual, each.name)
        }
        used = query.used or query.settings.delta
        return {"query id": query.id, "compared by": used, "candidates": f"{query.candidates:,}", **chosen}

    def row(self, row: Nomination) -> str:
        if row.block is None:
            return self._caption(row.graph, str(row.vertex))
        return title_of(row.subgraph.graph) if is_found(row) else self._stored_block(row.block)

    def block(self, address: str) -> str:
        if Address.parse(address).found_by != self.query.id:
            return self._stored_block(address)
        row = self._rows.get(address) or self._all_rows.get(address)
        return self.row(row) if row else block_name(address)

    def vertex(self, name: str) -> str:
        """`name` is as verdicts have it."""
        return self._caption(*(self.query.locate(name) or (self.query.graph, name)))

    def partner(self, vertex: str) -> str:
        return self._caption(Address.parse(self.query.scope).graph, vertex)

    def example(self, example: Example) -> str:
        if example.stands_alone:
            label = example.label
            return label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
        address = Address.parse(example.address)
        with suppress(NotFoundError, ConflictError):
            record = self._sources[address.graph].record
            if (
                example.vertex_ids is None
                and address.path
                and record.hierarchy(address.hierarchy).method == "grown"
            ):
                return Naming.of(
                    self.store, catalog.show(self.store, address.found_by, top=1, wait=False)
                ).block(example.address)
            if example.vertex_ids and not (self._in_list and record.edges > _MOST_EDGES_FOR_A_LIST):
                graph = self._sources.example(example).graph
                if self.query.layout.of_vertices:
                    return _some(
                        list(map(graph.caption, range(min(graph.n_vertices, _NAMED)))), graph.n_vertices
                    )
                return title_of(graph)
        if example.vertex_ids:
            return counted(len(example.vertex_ids), self.words["vertex"], self.words["vertices"])
        return self._stored_block(example.address)

    @cached_property
    def _all_rows(self) -> dict[str | None, Nomination]:
        return {
            row.block: row for row in catalog.show(self.store, self.query.id, top=MAX_NOMINATIONS, wait=False)
        }

    def _stored_block(self, address: str) -> str:
        path = Address.parse(address).path
        return f"r/{path[1]}" if self.reddit and len(path) == 2 else block_name(address)

    def _caption(self, graph: str, vertex: str) -> str:
        if self.reddit:
            return vertex
        host = self._sources[graph].host
        return host.caption(host.position_of[vertex]) if vertex in host.position_of else vertex


def is_found(row: Nomination) -> bool:
    """Whether a search found it. Any other block has a name of its own."""
    return row.block is not None and Address.parse(row.block).found_by == row.query


def _some(names: Sequence[str], count: int | None = None) -> str:
    rest = (len(names) if count is None else count) - _NAMED
    return listed([*names[:_NAMED], *[f"{rest:,} more"] * (rest > 0)])
