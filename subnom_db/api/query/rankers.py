"""Which ranking answers a query, and the rankings of blocks and vertices."""

from collections.abc import Sequence
from heapq import merge
from itertools import islice

from ...engine.nominate.ranking import rank, rank_each
from ...model.address import Address
from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.results import QueryResult
from .candidates import listings
from .found import rank_found
from .members import rank_members
from .pairs import rank_pairs
from .pipeline import Ranked, Row, Search, ranked_fields, vertex_row
from .settings import delta_settings

_KEPT_PER_EXAMPLE_VERTEX = 5


def answer(search: Search, groups: Sequence[Sequence[Example]]) -> list[QueryResult]:
    """One query for each group of examples."""
    pulled = list(map(search.pull, groups))
    search = search.with_known_checked([example for examples in pulled for example in examples])
    if search.kind == "nominate" and not search.settings.vertices:
        ranked = _rank_subgraphs(search, pulled, any(each.pattern for group in groups for each in group))
    else:
        ranker = {"nominate": _rank_vertices, "expand": rank_members, "align": rank_pairs}[search.kind]
        ranked = [ranker(search, examples) for examples in pulled]
    return [search.result(*pair) for pair in zip(groups, ranked, strict=True)]


def _rank_subgraphs(search: Search, groups: Sequence[list[Subgraph]], by_pattern: bool) -> list[Ranked]:
    settings = search.settings
    listed = [scope for scope in search.scopes if search.sources[scope.graph].has_blocks(scope)]
    if settings.grow or settings.exact or by_pattern:
        listed = []
    parts = [_rank_blocks(search, listed, groups)] if listed else []
    parts += [
        [rank_found(search, scope, examples) for examples in groups]
        for scope in search.scopes
        if scope not in listed
    ]
    kept = settings.top if settings.exact else search.kept
    return [_merged(each, "delta", kept) for each in zip(*parts, strict=True)]


def _rank_blocks(search: Search, scopes: Sequence[Address], groups: Sequence[list[Subgraph]]) -> list[Ranked]:
    settings = search.settings
    delta = search.sources[scopes[0].graph].delta(settings.delta, delta_settings(settings))
    listed = [
        each for scope in scopes for each in listings(search.sources, scope, settings.level, settings.where)
    ]
    count = sum(len(each.level) for each in listed)
    # Examples with the same shortlist, which is usually everything, share the work on it.
    alike: dict[tuple[bytes, ...], tuple[list[IntArray], list[int]]] = {}
    for number, group in enumerate(groups):
        kept = [each.shortlist(group, delta, settings) for each in listed]
        alike.setdefault(tuple(places.tobytes() for places in kept), (kept, []))[1].append(number)
    found = {}
    for kept, numbers in alike.values():
        named = dict(item for each, at in zip(listed, kept, strict=True) for item in each.blocks(at).items())
        addresses, blocks, left_out = list(named), list(named.values()), count - sum(map(len, kept))
        examples = [example for number in numbers for example in groups[number]]
        rankings = rank_each(examples, blocks, delta) if len(numbers) > 1 else [rank(examples, blocks, delta)]
        for number, ranking in zip(numbers, rankings, strict=True):
            closest = ranking.closest_example.tolist()
            rows = [
                Row(
                    addresses[at].graph,
                    blocks[at],
                    ranked_fields(ranking, place),
                    addresses[at],
                    closest[place],
                )
                for place, at in enumerate(ranking.order[: search.kept].tolist())
            ]
            used = ranking.used + (f", on a shortlist of {len(blocks):,}" if left_out else "")
            found[number] = Ranked(rows, used, len(ranking.order) + left_out)
    return [found[number] for number in range(len(groups))]


def _rank_vertices(search: Search, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.nominate.vertices import rank_vertices

    kept = max(search.kept, _KEPT_PER_EXAMPLE_VERTEX * max(example.size for example in examples))
    parts = []
    for address in search.scopes:
        scope = search.whole_scope(address)
        ranking = rank_vertices(examples, scope, delta_settings(search.settings))
        vertices, scores = ranking.vertices, ranking.score
        if search.settings.where is not None:
            allowed = search.sources[address.graph].vertices_where(search.settings.where)
            vertices, scores = vertices[allowed[vertices]], scores[allowed[vertices]]
        best = zip(vertices[:kept].tolist(), scores[:kept].tolist(), strict=True)
        rows = [vertex_row(address.graph, scope, vertex, score=score) for vertex, score in best]
        parts.append(Ranked(rows, ranking.used, len(vertices)))
    return _merged(parts, "score", kept)


def _merged(parts: Sequence[Ranked], by: str, kept: int) -> Ranked:
    """The rankings of several scopes as one. What two scopes share is listed once."""
    if len(parts) == 1:
        return parts[0]
    rows: dict[tuple[str, bytes], Row] = {}
    for row in merge(*(part.rows for part in parts), key=lambda row: row.fields[by], reverse=by == "score"):
        rows.setdefault((row.graph, row.subgraph.members.astype("i8").tobytes()), row)
    said = [part.complete for part in parts if part.complete is not None]
    cut = sum(bool(row.fields.get("exact")) for row in islice(rows.values(), kept, None))
    whole = all(said) and not cut if said else None
    # What each scope said of its own list does not hold for the merged one.
    listed = "Every exact occurrence is listed." if whole else "There are more exact occurrences than these."
    return Ranked(
        list(islice(rows.values(), kept)),
        "; ".join(dict.fromkeys(part.used for part in parts if part.used)),
        sum(part.candidates for part in parts),
        (listed,) if said else (),
        whole,
    )
