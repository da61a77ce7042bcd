"""Candidates that are found by search: an example's exact occurrences, and then its near misses."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.limits import MAX_CASE_EDGES
from ...engine.nominate.ranking import rank
from ...model.address import Address
from ...model.arrays import BoolArray
from ...model.edges import locate_edges
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from .candidates import listings
from .pipeline import Ranked, Row, Search, ranked_fields

if TYPE_CHECKING:
    from ...engine.patterns.occurrences import Occurrences


def rank_found(search: Search, address: Address, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.nominate.search import find_occurrences

    settings, scope = search.settings, search.whole_scope(address)
    blocks = [] if settings.exact else listings(search.sources, address, settings.level)
    examples = examples if settings.exact else [_in_place(each, scope) for each in examples]
    found = find_occurrences(
        examples,
        scope,
        settings,
        exact=settings.exact,
        top=settings.top if settings.exact else search.kept,
        allowed=_allowed(search, address),
        fixed=settings.fix,
        judged=search.judged,
        chances=search.chances,
        seeds=[block.members for each in blocks for block in each.all_blocks()],
    )
    edges = found.edges or [None] * len(found)
    rows = [
        Row(address.graph, Subgraph(scope.host, members, scope, edges=own), fields, None, closest)
        for members, own, fields, closest in zip(
            found.members, edges, _fields(found, examples, scope), found.example.tolist(), strict=True
        )
    ]
    ranked = Ranked(
        rows,
        found.used,
        len(rows),
        found.notes,
        found.complete,
        rules=found.rules,
        conditions=found.conditions,
    )
    return ranked if settings.delta == "default" else _by_other_delta(search, address, examples, ranked)


def _in_place(example: Subgraph, scope: Subgraph) -> Subgraph:
    """A small graph of its own whose edges all are edges of the scope's graph stands for those."""
    own, host = example.host, scope.host
    if (
        type(own) is not Graph
        or own is host
        or example.size < own.n_vertices
        or not 0 < own.n_edges <= MAX_CASE_EDGES
    ):
        return example
    edges = locate_edges(own, host)
    located = Subgraph.of_edges(host, edges[edges >= 0], scope)
    return located if edges.min() >= 0 and located.size == example.size else example


def _fields(found: "Occurrences", examples: Sequence[Subgraph], scope: Subgraph) -> Iterator[dict[str, Any]]:
    ids, own = scope.host.ids, [example.ids.tolist() for example in examples]
    columns = (found.delta, found.probability, found.exact, found.example, *found.evidence.values())
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for n, (delta, probability, exact, example, *evidence) in enumerate(rows):
        mapping = None
        if (images := found.mapping[n]) is not None:
            mapping = dict(zip(own[example], ids[images].tolist(), strict=True))
            for missing in np.flatnonzero(images < 0) if images.min() < 0 else ():
                del mapping[own[example][missing]]
        yield {
            "delta": delta,
            "probability": probability,
            "ties": max(1, found.equal_places) if delta == found.delta[0] else 1,
            "evidence": {
                name: each for name, each in zip(found.evidence, evidence, strict=True) if each == each
            },
            "exact": exact,
            "mapping": mapping,
            "differences": found.differences(n),
            "edges": tuple(edges.tolist()) if found.edges and (edges := found.edges[n]) is not None else None,
            "rule": rule + 1 if found.rule and (rule := found.rule[n]) is not None else None,
        }


def _by_other_delta(search: Search, address: Address, examples: Sequence[Subgraph], found: Ranked) -> Ranked:
    settings, rows = search.settings, list(found.rows)
    delta = search.sources[address.graph].delta(settings.delta, settings)
    ranking = rank(examples, [row.subgraph for row in rows], delta)
    # A ranking leaves an example out, but it is one of the exact occurrences.
    own = [rows[at] for at in np.setdiff1d(np.arange(len(rows)), ranking.order).tolist()]
    reranked = [
        rows[at]._replace(fields={**rows[at].fields, **ranked_fields(ranking, place)})
        for place, at in enumerate(ranking.order.tolist())
    ]
    # What the search says of its near misses does not hold in another order.
    notes = found.notes if settings.exact else ()
    return found._replace(rows=own + reranked, used=ranking.used or found.used, notes=notes)


def _allowed(search: Search, address: Address) -> BoolArray | None:
    """A predicate says nothing of the types of vertex for which it is null throughout."""
    where, source = search.settings.where, search.sources[address.graph]
    if where is None:
        return None
    holds, types = source.vertices_where(where), source.host.vertex_types
    applies = holds | source.vertices_where(f"NOT (\n{where}\n)")
    if not applies.any():
        raise InputError(f"{where!r} is neither true nor false for any vertex. Check its properties' names.")
    if types is None:
        return holds
    spoken_of = set(types.codes[applies].tolist())
    return holds | ~np.isin(types.codes, list(spoken_of))
