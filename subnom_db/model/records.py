"""What the store knows about graphs, hierarchies and queries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from .address import Address
from .errors import NotFoundError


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

    def hierarchy(self, name: str) -> HierarchyRecord:
        if name not in self.hierarchies:
            raise NotFoundError.among(f"hierarchy of {self.name} called", name, self.hierarchies)
        return self.hierarchies[name]


@dataclass(frozen=True)
class Example:
    """A block, or with `vertex_ids` some vertices of the graph that `address` names."""

    address: str
    vertex_ids: tuple[str, ...] | None = None

    @property
    def label(self) -> str:
        if self.vertex_ids is None:
            return self.address
        count = len(self.vertex_ids)
        return f"{count} {'vertex' if count == 1 else 'vertices'} of {Address.parse(self.address).graph}"


@dataclass(frozen=True)
class QuerySettings:
    """Everything about a query but its examples and scope."""

    delta: str = "default"
    top: int = 100
    """How many nominations to return. At least 100 are stored, so that review can bring one up."""
    level: int | Literal["all"] = 1
    """Rank the blocks this many levels under the scope."""
    where: str | None = None
    """A Cypher predicate on the candidate block `b`, or on the vertex `v` when ranking vertices."""
    vertices: bool = False
    grow: bool = False
    """Fit candidates to the example, as is done anyway in a scope with no blocks."""
    features: tuple[str, ...] = ()
    use_coordinates: bool = True
    exhaustive: bool = False
    """Compare every candidate, even in a scope large enough for a shortlist."""
    without_outliers: str | None = None
    """A cleaning run whose outliers are left out."""
    seed: int = 0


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


@dataclass(frozen=True)
class Nomination:
    query: str
    example: str
    """The closest example."""
    rank: int
    block: str
    delta: float
    probability: float
    size: int
    evidence: Mapping[str, float] = field(default_factory=dict)
    first_rank: int = 0
    """Before any verdict."""
    answer: str | None = None


@dataclass(frozen=True)
class VertexNomination:
    query: str
    example: str
    rank: int
    vertex: str
    score: float
    first_rank: int = 0
    answer: str | None = None


@dataclass(frozen=True)
class QueryResult:
    query: QueryRecord
    nominations: tuple[Nomination, ...] | tuple[VertexNomination, ...]

    @property
    def id(self) -> str:
        return self.query.id

    @property
    def columns(self) -> tuple[str, ...]:
        if self.query.settings.vertices:
            return ("query", "example", "rank", "vertex", "score")
        return ("query", "example", "rank", "block", "delta", "probability", "size")

    def rows(self) -> list[dict[str, Any]]:
        return [{name: getattr(row, name) for name in self.columns} for row in self.nominations]

    def _repr_html_(self) -> str:
        from .html import html_table

        return html_table(self.rows(), f"Query {self.id}, by {self.query.used}")
