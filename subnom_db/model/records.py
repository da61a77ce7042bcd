"""What the store knows about graphs, hierarchies and queries."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from .address import Address
from .errors import InputError, NotFoundError
from .limits import MAX_NAME_LENGTH
from .requests import QuerySettings
from .text import counted

QueryKind: TypeAlias = Literal["nominate", "expand", "align", "track"]


def new_id(letter: str) -> str:
    """Without vowels and look-alikes, it is easy to retype and is never a word."""
    return letter + "".join(secrets.choice("23456789bcdfghjkmnpqrstvwxz") for _ in range(9))


def now() -> str:
    """The time in ISO 8601, in UTC, which sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class HierarchyRecord:
    name: str
    key: str
    graph_key: str
    blocks: int
    depth: int
    level_names: tuple[str, ...] = ()
    method: str = "given"


@dataclass(frozen=True)
class GraphRecord:
    name: str
    key: str
    """Changes when the graph is replaced."""
    vertices: int
    edges: int
    directed: bool
    kind: str = "graph"
    created: str = field(default_factory=now)
    fingerprint: str = ""
    """Equal for equal contents."""
    hierarchies: Mapping[str, HierarchyRecord] = field(default_factory=dict)
    captions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By vertex type, the properties that people chose to name its vertices by."""
    native_part: str | None = None
    """The part with a node for each vertex and a relationship for each edge. None if it is only packed."""
    own: bool = False
    """Whether its vertices are the user's own nodes, which are never copied."""

    def hierarchy(self, name: str) -> HierarchyRecord:
        if name not in self.hierarchies:
            raise NotFoundError.among(f"hierarchy of {self.name} called", name, self.hierarchies)
        return self.hierarchies[name]


@dataclass(frozen=True, init=False)
class Example:
    """A block, or with `vertex_ids` some vertices of the graph that `address` names.

    >>> Example("cites", [17, 4]).label
    '2 vertices of cites'
    """

    address: str
    """For an example that stands alone, only what to call it."""
    vertex_ids: tuple[str, ...] | None = None
    packed: bytes | None = field(default=None, repr=False)
    """A graph of its own or, with `vertex_ids`, the edges among those that make them a case."""
    pattern: str | None = None
    """In Cypher's notation."""

    def __init__(
        self,
        address: str = "",
        vertex_ids: Iterable[object] | None = None,
        packed: bytes | None = None,
        pattern: str | None = None,
    ) -> None:
        ids = None if vertex_ids is None else tuple(sorted(set(map(str, vertex_ids))))
        if ids == () or isinstance(vertex_ids, str):
            raise InputError("An example's vertices are a collection of at least one id.")
        vars(self).update(address=str(address), vertex_ids=ids, packed=packed, pattern=pattern)

    @property
    def stands_alone(self) -> bool:
        return self.vertex_ids is None and (self.packed is not None or self.pattern is not None)

    @property
    def label(self) -> str:
        if self.pattern is not None:
            return " ".join(self.pattern.split())[:MAX_NAME_LENGTH]
        if self.vertex_ids is None:
            return self.address
        of = f" of {Address.parse(self.address).graph}" if self.address else ""
        return counted(len(self.vertex_ids), "vertex", "vertices") + of


class RowLayout(NamedTuple):
    """What the rows of one question's result are."""

    name: Literal["blocks", "vertices", "members", "pairs"]
    columns: tuple[str, ...]
    value: str = "probability"
    """The column that verdicts change."""
    of_vertices: bool = True
    """Whether a row is one vertex, and not a block."""
    of_example: bool = False
    """Whether the rows are the example's own vertices, all of them, and not some of the scope's."""
    of_group: bool = False
    """Whether the rows would join the example in one group, and not stand in for it."""

    @property
    def is_scored(self) -> bool:
        """Whether the rows have a score and no probability, so that the first few together are the match."""
        return self.value == "score"


BLOCK_ROWS = RowLayout(
    "blocks", ("query", "example", "rank", "block", "delta", "probability", "size"), of_vertices=False
)
VERTEX_ROWS = RowLayout("vertices", ("query", "example", "rank", "vertex", "score"), "score")
MEMBER_ROWS = RowLayout("members", ("query", "rank", "vertex", "probability"), of_group=True)
PAIR_ROWS = RowLayout(
    "pairs", ("query", "rank", "vertex", "partner", "confidence"), "confidence", of_example=True
)
_LAYOUTS = {"nominate": BLOCK_ROWS, "track": BLOCK_ROWS, "expand": MEMBER_ROWS, "align": PAIR_ROWS}


@dataclass(frozen=True)
class RuleRecord:
    """One account of what a query's examples are instances of."""

    words: str
    pattern: str
    """In Cypher, as `pattern` takes it."""
    weight: float
    """Its share of the weight of the query's rules."""
    matches: int
    """The sets of vertices that were found to fit it."""
    complete: bool
    """Whether the search for those was whole. If not, there are more."""
    keeps: tuple[str, ...]
    drops: tuple[str, ...]
    """The names of the conditions that it has, and of those that it goes without."""
    is_route: bool = False
    """Whether its instances lead to one fixed vertex, so that they may differ only in where they start."""


@dataclass(frozen=True)
class QueryRecord:
    id: str
    examples: tuple[Example, ...]
    scope: str
    settings: QuerySettings
    graph: str
    graph_key: str
    hierarchy_key: str
    """Of the nominated blocks, which differs from the scope's when they were grown."""
    scope_hierarchy_key: str
    example_graph_keys: tuple[str, ...]
    example_size: int
    """The vertices of the largest example."""
    used: str
    candidates: int
    evidence_names: tuple[str, ...] = ()
    created: str = field(default_factory=now)
    verdicts: int = 0
    kind: QueryKind = "nominate"
    further_scopes: tuple[str, ...] = ()
    further_keys: tuple[str, ...] = ()
    """Of the other graphs and hierarchies that the nominations lie in."""
    notes: tuple[str, ...] = ()
    """Sentences about the ranking as a whole."""
    complete: bool | None = None
    """Where candidates were searched for: whether every exact occurrence is listed."""
    previous: str | None = None
    """The query that this one asks again."""
    rules: tuple[RuleRecord, ...] = ()
    """Likeliest first, before any verdict. With several scopes, each one's likeliest come first."""
    conditions: tuple[tuple[str, float], ...] = ()
    """The name of each condition of those rules, and its chance of mattering."""
    searches: int = 0
    """How often its review has searched again for further cases."""
    searched_with: tuple[tuple[int, bool], ...] = ()
    """The answers that the latest of those searches was given: each case's first rank, and whether a yes."""

    @property
    def scopes(self) -> tuple[str, ...]:
        return self.scope, *self.further_scopes

    @property
    def searched(self) -> bool:
        """Whether its candidates were found by search."""
        return self.complete is not None

    @property
    def layout(self) -> RowLayout:
        return VERTEX_ROWS if self.kind == "nominate" and self.settings.vertices else _LAYOUTS[self.kind]

    @property
    def shown(self) -> int:
        """How many rows a result has unless more are asked for."""
        return self.example_size if self.layout.of_example else self.settings.top

    @property
    def places(self) -> tuple[str, ...]:
        """The addresses that its rows lie under."""
        return (self.examples[0].address,) if self.layout.of_example else self.scopes

    @cached_property
    def graphs(self) -> tuple[str, ...]:
        """Those that the nominated blocks or vertices are in."""
        if not self.graph:
            return ("",)
        return tuple(dict.fromkeys(Address.parse(place).graph for place in self.places))

    def vertex_name(self, graph: str, vertex: str) -> str:
        """Its id or, in a query across graphs, which can share ids, GRAPH:ID."""
        return vertex if len(self.graphs) == 1 else f"{Address(graph)}:{vertex}"

    def locate(self, name: str) -> tuple[str, str] | None:
        """The graph and id behind a `vertex_name`."""
        for graph in self.graphs:
            if name.startswith(prefix := self.vertex_name(graph, "")):
                return graph, name.removeprefix(prefix)
        return None
