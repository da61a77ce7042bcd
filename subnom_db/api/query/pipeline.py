"""The one path from examples to a result: source, examples, candidates, evidence, Δ and probability."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from ...engine.nominate.ranking import Ranking
from ...model.address import Address
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph, Subgraph
from ...model.records import Example, QueryKind, QueryRecord, RuleRecord, new_id
from ...model.requests import QuerySettings
from ...model.results import Nomination, QueryResult
from ..catalog.notebook import drawing
from ..sources.source import Sources

# More is kept than shown, so that verdicts can bring a candidate up from below the cut.
_KEPT_AT_LEAST = 100
_CAPTIONED_VERTICES = 4


class Row(NamedTuple):
    """A candidate that was ranked."""

    graph: str
    subgraph: Subgraph
    fields: Mapping[str, Any]
    """Those of `Nomination` that the kind of query gives."""
    block: Address | None = None
    """None for a vertex, and for a candidate that was found by search."""
    example: int | None = None
    """Which one is closest, where that is known."""


class Ranked(NamedTuple):
    rows: Sequence[Row]
    """Best first, and no more than are to be kept."""
    used: str
    candidates: int
    notes: tuple[str, ...] = ()
    complete: bool | None = None
    examples: Sequence[Example] | None = None
    """What to record in place of the examples that were given."""
    id: str | None = None
    """For a ranking that is stored only once, however often it is asked for."""
    rules: tuple[RuleRecord, ...] = ()
    conditions: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Search:
    """Where a query looks, and how."""

    sources: Sources
    scopes: Sequence[Address]
    settings: QuerySettings
    kind: QueryKind = "nominate"
    judged: Sequence[tuple[Subgraph, bool]] = ()
    """Cases that have verdicts. A search learns from those with a yes, and lists none of them."""
    chances: Mapping[str, float] | None = None
    """That each named condition of a rule matters, where verdicts have taught that."""

    def __post_init__(self) -> None:
        if not self.scopes:
            raise InputError("A query needs a scope to look in.")
        if len({self.sources[scope.graph].record.kind for scope in self.scopes}) > 1:
            raise InputError("A Reddit graph cannot be searched together with another kind of graph.")

    @property
    def kept(self) -> int:
        return max(self.settings.top, _KEPT_AT_LEAST)

    def pull(self, examples: Sequence[Example]) -> list[Subgraph]:
        if not examples:
            raise InputError("A query needs at least one example.")
        return list(map(self.sources.example, examples))

    def whole_scope(self, scope: Address) -> Subgraph:
        """For the kinds of query that look at the scope's vertices, and not at its blocks."""
        source = self.sources[scope.graph]
        if source.record.kind == "reddit":
            raise InputError(
                "On a Reddit graph, the subreddits of a period are ranked: give the scope GRAPH:PERIOD, "
                "without `grow` or `vertices`. To search inside a subreddit, export it and load that."
            )
        return source.block(scope)

    def with_known_checked(self, examples: Sequence[Subgraph]) -> "Search":
        """Refuse a known pair with a wrong id. A first pair with two is taken for a table's headings."""
        if not (known := self.settings.known):
            return self
        ours = [example.host for example in examples]
        theirs = [self.sources[scope.graph].host for scope in self.scopes]
        if not any(vertex in host.position_of for vertex in known[0] for host in [*ours, *theirs]):
            known = known[1:] or known
        for pair in known:
            for vertex, hosts in zip(pair, (ours, theirs), strict=True):
                if not any(vertex in host.position_of for host in hosts):
                    side = "first" if hosts is ours else "second"
                    raise NotFoundError(f"The known pairs name {vertex!r}, which is not in the {side} graph.")
        return replace(self, settings=replace(self.settings, known=known))

    def only_scope(self) -> Address:
        if len(self.scopes) > 1:
            raise InputError(f"{self.kind} takes one scope.")
        return self.scopes[0]

    def result(self, examples: Sequence[Example], ranked: Ranked) -> QueryResult:
        query, examples = ranked.id or new_id("q"), ranked.examples or examples
        labels = [example.label for example in examples]
        # Occurrences share many vertices, and the addresses of found rows differ only in the rank.
        named = cache(Graph.caption_with_type)
        found_under = cache(lambda graph: self.sources.name(Address(graph, query, ("0",)))[:-1])
        draw = partial(drawing, list(examples), self.sources.example)
        nominations = tuple(
            Nomination(
                query,
                " + ".join(labels) if row.example is None else labels[row.example],
                rank,
                row.graph,
                _Held(row.subgraph),
                block=self._block_name(row, f"{found_under(row.graph)}{rank}"),
                size=row.subgraph.size,
                caption=None if row.block else _caption(row.subgraph, named),
                first_rank=rank,
                draw=draw,
                **_with_nan_as_none(row.fields),
            )
            for rank, row in enumerate(ranked.rows, start=1)
        )
        return QueryResult(
            self._record(query, examples, ranked, nominations), nominations, self.sources.example
        )

    def _block_name(self, row: Row, if_found: str) -> str | None:
        if "vertex" in row.fields:
            return None
        return self.sources.name(row.block) if row.block else if_found

    def _record(
        self, query: str, examples: Sequence[Example], ranked: Ranked, nominations: Sequence[Nomination]
    ) -> QueryRecord:
        first, *further = self.scopes
        record = self.sources[first.graph].record
        key = record.hierarchy(first.hierarchy).key
        return QueryRecord(
            id=query,
            kind=self.kind,
            examples=tuple(examples),
            scope=self.sources.name(first),
            further_scopes=tuple(map(self.sources.name, further)),
            settings=self.settings,
            graph=first.graph,
            graph_key=record.key,
            hierarchy_key=key,
            scope_hierarchy_key=key,
            example_graph_keys=tuple(
                source.record.key if (source := self.sources.of(example)) else "" for example in examples
            ),
            example_size=max(example.size for example in self.pull(examples)),
            used=ranked.used or self.settings.delta,
            candidates=ranked.candidates,
            evidence_names=tuple(dict.fromkeys(name for row in nominations for name in row.evidence)),
            notes=ranked.notes or _about_ties(nominations),
            complete=ranked.complete,
            rules=ranked.rules,
            conditions=ranked.conditions,
        )

    def nothing_to_rank(self, kind: str) -> InputError:
        """`kind` is what a candidate would have been: a block or a vertex."""
        settings = self.settings
        scopes = " or ".join(self.sources.name(scope) or "the graph" for scope in self.scopes)
        if settings.where is not None:
            return InputError(
                f"No {kind} under {scopes}, other than the example, satisfies {settings.where!r}."
            )
        depth = "" if settings.level in (1, "all") else f" {settings.level} levels"
        return InputError(f"There is no {kind}{depth} under {scopes} to rank, other than the example.")


@dataclass(frozen=True)
class _Held:
    subgraph: Subgraph

    def __call__(self) -> Subgraph:
        return self.subgraph


def ranked_fields(ranking: Ranking, place: int) -> dict[str, Any]:
    return {
        "delta": float(ranking.delta[place]),
        "probability": float(ranking.probability[place]),
        "ties": int(ranking.ties[place]),
        "evidence": {name: float(values[place]) for name, values in ranking.evidence.items()},
    }


def vertex_row(graph: str, scope: Subgraph, position: int, **fields: Any) -> Row:
    vertex = Subgraph(scope.host, np.array([position]), scope)
    return Row(graph, vertex, {"vertex": scope.host.ids[position], **fields})


def _with_nan_as_none(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """The engine's arrays hold NaN for a probability that has no support, and for unmeasured evidence."""
    if "evidence" in fields:
        fields = {**fields, "evidence": {k: v for k, v in fields["evidence"].items() if not isnan(v)}}
    return {**fields, "probability": None} if isnan(fields.get("probability") or 0) else fields


def _about_ties(nominations: Sequence[Nomination]) -> tuple[str, ...]:
    return tuple(f"{row.ties:,} places fit equally well." for row in nominations[:1] if row.ties > 1)


def _caption(subgraph: Subgraph, named: Callable[[Graph, int], str]) -> str | None:
    host = subgraph.host
    if host.caption_name is None and host.vertex_types is None:
        return None
    names = [named(host, vertex) for vertex in subgraph.members[:_CAPTIONED_VERTICES].tolist()]
    more = subgraph.size - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")
