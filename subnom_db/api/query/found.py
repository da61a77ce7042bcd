"""Candidates that are found by search: an example's exact occurrences, and then its near misses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.limits import MAX_CASE_EDGES
from ...engine.nominate.ranking import rank
from ...model.address import Address
from ...model.arrays import BoolArray
from ...model.edges import locate_edges
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.text import counted
from .candidates import listings
from .labels import with_shared_types
from .pipeline import Ranked, Row, Search, ranked_fields

if TYPE_CHECKING:
    from ...engine.patterns.occurrences import Occurrences


def rank_found(search: Search, address: Address, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.nominate.search import find_occurrences

    settings, scope = search.settings, search.whole_scope(address)
    blocks = [] if settings.exact else listings(search.sources, address, settings.level)
    examples = examples if settings.exact else [_in_place(each, scope) for each in examples]
    typed_examples, typed_scope, notes = with_shared_types(examples, scope)
    found = find_occurrences(
        typed_examples,
        typed_scope,
        settings,
        exact=settings.exact,
        induced=settings.induced,
        top=settings.top if settings.exact else search.kept,
        allowed=_allowed(search, address),
        fixed=settings.fix,
        judged=[
            (replace(case, host=typed_scope.host) if case.host is scope.host else case, is_yes)
            for case, is_yes in search.judged
        ],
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
        (*notes, *found.notes),
        found.complete,
        rules=found.rules,
        conditions=found.conditions,
    )
    return ranked if settings.delta == "default" else _by_other_delta(search, address, examples, ranked)


def rank_given(search: Search, address: Address, examples: Sequence[Subgraph]) -> Ranked:
    """The rows of the user's own statement, each a candidate, by their Δ to the closest example."""
    from ...engine.nominate.shortlist import Pool, shortlist

    settings, source, scope = search.settings, search.sources[address.graph], search.whole_scope(address)
    free = free_vertices(search, address)
    given = source.candidate_rows(settings.candidates or "")
    inside = {members.tobytes(): members for members in given if members.min() >= 0 and free[members].all()}
    # By their ids, so that ties do not fall to the order of Neo4j's rows.
    ordered = sorted(inside.values(), key=lambda members: sorted(scope.host.ids[members].tolist()))
    candidates = [Subgraph(scope.host, members, scope) for members in ordered]
    notes = [
        f"The Cypher's {counted(len(given), 'row')} gave {counted(len(candidates), 'different candidate')}."
    ]
    if lacking := sum(members.min() < 0 for members in given):
        notes.append(
            f"{counted(lacking, 'row')} held a node that {address.graph} lacks. Refresh it if that is new."
        )
    if not candidates:
        return Ranked([], "", 0, tuple(notes), complete=False)
    delta = source.delta(settings.delta, settings)
    kept = [candidates[at] for at in shortlist(examples, Pool.of(candidates), delta, settings, search.kept)]
    ranking = rank(examples, kept, delta)
    rows = [
        Row(address.graph, kept[at], ranked_fields(ranking, place), None, int(ranking.closest_example[place]))
        for place, at in enumerate(ranking.order[: search.kept].tolist())
    ]
    return Ranked(rows, ranking.used, len(candidates), tuple(notes), complete=False)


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


def free_vertices(search: Search, address: Address) -> BoolArray:
    """For each vertex of the scope's graph, whether a result may hold it."""
    scope, allowed = search.whole_scope(address), _allowed(search, address)
    free = np.zeros(scope.host.n_vertices, dtype=bool)
    free[scope.members] = True
    return free if allowed is None else free & allowed


def _allowed(search: Search, address: Address) -> BoolArray | None:
    """Those that `where` lets through. It says nothing of a label for which it is null throughout."""
    where, source = search.settings.where, search.sources[address.graph]
    if where is None:
        return None
    holds, types = source.vertices_where(where), source.host.vertex_types
    applies = holds | source.vertices_where(f"NOT (\n{where}\n)")
    if not applies.any():
        raise InputError(f"{where!r} is neither true nor false for any vertex. Check its properties' names.")
    if types is None:
        return holds
    # A Person:Officer is a Person, even if no officer has the property.
    codes = set(types.codes[applies].tolist())
    labels = {label for code in codes for label in types.labels[code]}
    spoken_of = [code in codes or not labels.isdisjoint(own) for code, own in enumerate(types.labels)]
    allowed: BoolArray = holds | ~np.array(spoken_of)[types.codes]
    return allowed
