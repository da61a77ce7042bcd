"""What every query returns, with or without a database."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np

from .address import Address
from .edges import edge_rows
from .graph import Subgraph
from .html import Tabular, html_table
from .records import Example, QueryRecord

# Shown only where some row has them.
_OCCASIONAL = ("new", "rule", "exact", "caption", "differences", "mapping")
_UNPRINTED = ("query", "example", "mapping")
_PRINTED_ROWS = 10


@dataclass(frozen=True)
class Nomination:
    """One row of a ranking: a block, a vertex, or a vertex with its partner. What does not apply is None."""

    query: str
    example: str
    """The closest example."""
    rank: int
    graph: str
    pull: Callable[[], Subgraph] = field(compare=False, repr=False)
    block: str | None = None
    vertex: str | None = None
    partner: str | None = None
    delta: float | None = None
    probability: float | None = None
    """None where the graph cannot support one. The query's notes then say why."""
    score: float | None = None
    """In place of a probability, when `nominate` ranks vertices."""
    size: int = 1
    caption: str | None = None
    """What people call its vertices, where the graph has captions or types."""
    evidence: Mapping[str, float] = field(default_factory=dict)
    exact: bool | None = None
    """For a candidate that was found by search: whether it holds the whole example."""
    mapping: Mapping[str, str] | None = None
    """From the example's vertex ids to the candidate's."""
    differences: tuple[str, ...] | None = None
    rule: int | None = None
    """The number, from 1, of the rule in `query.rules` that it fits."""
    edges: tuple[int, ...] | None = field(default=None, repr=False)
    """The positions in its graph of the edges that make it a match. None means all among its vertices."""
    ties: int = 1
    """How many candidates fit equally well, this one included."""
    first_rank: int = 0
    """Before any verdict."""
    search_probability: float | None = field(default=None, repr=False)
    """For a case that a review's search added: its probability by the latest such search."""
    answer: str | None = None
    new: bool | None = None
    """In a query that asks another again: whether that one lacked this row."""
    draw: Callable[["Nomination"], str] | None = field(default=None, compare=False, repr=False)
    """Gives HTML that shows it beside its example."""

    @property
    def subgraph(self) -> Subgraph:
        """Its vertices within their graph. A stored row fetches them on first use."""
        return (
            self.pull() if self.edges is None else replace(self.pull(), edges=np.array(self.edges, dtype=int))
        )

    @property
    def members(self) -> list[str]:
        """The ids of its vertices."""
        return [self.vertex] if self.vertex is not None else self.subgraph.ids.tolist()

    vertices = members

    @property
    def links(self) -> list[dict[str, Any]] | None:
        """Its `edges`, each with its `source`, `target`, `type`, `weight` and `time`."""
        return None if self.edges is None else edge_rows(self.subgraph.graph)

    @property
    def identity(self) -> Hashable:
        """Equal for the rows of two queries that are the same block, case, vertex or pair."""
        if self.block is not None and Address.parse(self.block).found_by != self.query:
            return self.block
        return self.graph, frozenset(self.members), self.partner

    @property
    def confidence(self) -> float | None:
        """The probability, as it is called for a pair."""
        return self.probability

    def _repr_html_(self) -> str | None:
        return self.draw(self) if self.draw and self.block is not None else None


@dataclass(frozen=True, repr=False)
class QueryResult(Sequence[Nomination], Tabular):
    """A query and its nominations, best first."""

    query: QueryRecord
    nominations: tuple[Nomination, ...]
    pull_example: Callable[[Example], Subgraph] = field(compare=False)
    """One of the query's examples, as the query saw it."""

    @property
    def id(self) -> str:
        return self.query.id

    @property
    def used(self) -> str:
        return self.query.used

    def columns(self, *, members: bool = False) -> tuple[str, ...]:
        across = self.query.layout.of_vertices and len(self.query.graphs) > 1
        with_edges = members and any(row.edges is not None for row in self)
        held = (name for name in _OCCASIONAL if any(getattr(row, name) is not None for row in self))
        return (
            *self.query.layout.columns,
            *["graph"] * across,
            *held,
            *["members"] * members,
            *["edges"] * with_edges,
        )

    def row(self, nomination: Nomination, columns: Sequence[str]) -> dict[str, Any]:
        return {name: getattr(nomination, "links" if name == "edges" else name) for name in columns}

    def rows(self, *, members: bool = False) -> list[dict[str, Any]]:
        """Ready for a data frame or for JSON. With `members`, each row lists its vertex ids and any edges."""
        columns = self.columns(members=members)
        return [self.row(each, columns) for each in self]

    @overload
    def __getitem__(self, index: int) -> Nomination: ...
    @overload
    def __getitem__(self, index: slice) -> "QueryResult": ...
    def __getitem__(self, index: int | slice) -> "Nomination | QueryResult":
        if isinstance(index, slice):
            return replace(self, nominations=self.nominations[index])
        return self.nominations[index]

    def __len__(self) -> int:
        return len(self.nominations)

    def __repr__(self) -> str:
        shown = [name for name in self.columns() if name not in _UNPRINTED]
        lines = [
            "  ".join(f"{name}={_printed(getattr(row, name))}" for name in shown)
            for row in self[:_PRINTED_ROWS]
        ]
        return "\n".join([f"{len(self):,} nominations, by {self.used}", *self.query.notes, *lines])

    def _repr_html_(self) -> str:
        rows = [{name: row[name] for name in row if name not in _UNPRINTED} for row in self.rows()]
        return html_table(rows, " ".join([f"By {self.used}.", *self.query.notes]))

    def _frame_columns(self) -> dict[str, list[Any]]:
        """With a list of each block's members. A mapping's keys would each become a field of a struct."""
        names = self.columns(members=not self.query.layout.of_vertices)
        return {name: [getattr(row, name) for row in self] for name in names if name != "mapping"}


def _printed(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)
