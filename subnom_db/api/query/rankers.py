"""How `nominate` ranks: the blocks of a scope, candidates found by search, or vertices."""

from collections.abc import Sequence
from heapq import merge
from itertools import islice

from ...engine.nominate.ranking import Ranking, rank, rank_each
from ...model.address import Address
from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.results import QueryResult
from .candidates import all_blocks, listings
from .pipeline import Ranked, Row, Search, vertex_row
from .settings import delta_settings

_KEPT_PER_EXAMPLE_VERTEX = 5


def nominate_groups(search: Search, groups: Sequence[Sequence[Example]]) -> list[QueryResult]:
    """One query for each group of examples."""
    settings, sources = search.settings, search.sources
    pulled = list(map(search.pull, groups))
    if settings.vertices:
        ranked = [_rank_vertices(search, examples) for examples in pulled]
    else:
        with_blocks = [scope for scope in search.scopes if sources[scope.graph].has_blocks(scope)]
        listed = [] if settings.grow else with_blocks
        parts = [_rank_blocks(search, listed, pulled)] if listed else []
        parts += [
            [_rank_found(search, scope, examples) for examples in pulled]
            for scope in search.scopes
            if scope not in listed
        ]
        ranked = [_merged(each, "delta", search.kept) for each in zip(*parts, strict=True)]
    return [search.result(*pair) for pair in zip(groups, ranked, strict=True)]


def _rank_blocks(search: Search, scopes: Sequence[Address], groups: Sequence[list[Subgraph]]) -> list[Ranked]:
    settings = search.settings
    delta = search.sources[scopes[0].graph].delta(settings.delta, delta_settings(settings))
    listed = [each for scope in scopes for each in listings(search.sources, scope, settings)]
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
            rows = [
                _row(ranking, place, addresses[at].graph, blocks[at], addresses[at])
                for place, at in enumerate(ranking.order[: search.kept].tolist())
            ]
            used = ranking.used + (f", on a shortlist of {len(blocks):,}" if left_out else "")
            found[number] = Ranked(rows, used, len(ranking.order) + left_out)
    return [found[number] for number in range(len(groups))]


def _rank_found(search: Search, address: Address, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.grow.propose import propose_candidates
    from ...engine.partition.estimate import estimate_hierarchy
    from ...model.errors import InputError

    scope, settings = search.whole_scope(address), delta_settings(search.settings)
    if search.settings.where is not None:
        raise InputError("`where` narrows stored blocks, and these candidates are grown. Try `vertices`.")
    seeds = [block.members for block in all_blocks(listings(search.sources, address, search.settings))] or [
        members for path, members in estimate_hierarchy(scope, seed=settings.seed).blocks.items() if path
    ]
    blocks = [
        Subgraph(scope.host, each, scope) for each in propose_candidates(examples, scope, settings, seeds)
    ]
    ranking = rank(examples, blocks, search.sources[address.graph].delta(search.settings.delta, settings))
    rows = [
        _row(ranking, place, address.graph, blocks[at])
        for place, at in enumerate(ranking.order[: search.kept].tolist())
    ]
    return Ranked(rows, ranking.used, len(ranking.order))


def _rank_vertices(search: Search, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.nominate.vertices import rank_vertices

    kept = max(search.kept, _KEPT_PER_EXAMPLE_VERTEX * max(example.size for example in examples))
    parts = []
    for address in search.scopes:
        scope = search.whole_scope(address)
        ranking = rank_vertices(examples, scope, delta_settings(search.settings))
        vertices, scores = ranking.vertices, ranking.score
        if (allowed := search.allowed(address)) is not None:
            vertices, scores = vertices[allowed[vertices]], scores[allowed[vertices]]
        best = zip(vertices[:kept].tolist(), scores[:kept].tolist(), strict=True)
        rows = [vertex_row(address.graph, scope, vertex, score=score) for vertex, score in best]
        parts.append(Ranked(rows, ranking.used, len(vertices)))
    return _merged(parts, "score", kept)


def _row(ranking: Ranking, place: int, graph: str, subgraph: Subgraph, block: Address | None = None) -> Row:
    fields = {
        "delta": float(ranking.delta[place]),
        "probability": float(ranking.probability[place]),
        "ties": int(ranking.ties[place]),
        "evidence": {name: float(values[place]) for name, values in ranking.evidence.items()},
    }
    return Row(graph, subgraph, fields, block, int(ranking.closest_example[place]))


def _merged(parts: Sequence[Ranked], by: str, kept: int) -> Ranked:
    """The rankings of several scopes as one. What two scopes share is listed once."""
    if len(parts) == 1:
        return parts[0]
    rows: dict[tuple[str, bytes], Row] = {}
    for row in merge(*(part.rows for part in parts), key=lambda row: row.fields[by], reverse=by == "score"):
        rows.setdefault((row.graph, row.subgraph.members.astype("i8").tobytes()), row)
    said = [part.complete for part in parts if part.complete is not None]
    return Ranked(
        list(islice(rows.values(), kept)),
        "; ".join(dict.fromkeys(part.used for part in parts if part.used)),
        sum(part.candidates for part in parts),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        all(said) and len(rows) <= kept if said else None,
    )
