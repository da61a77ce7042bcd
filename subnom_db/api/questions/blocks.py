"""`nominate`: which stored blocks, or which subgraphs found by search, are most like the examples?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...engine.nominate.ranking import rank, rank_each
from ...model.address import Address
from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import NominateRequest
from ...model.results import Nomination, QueryResult
from ...model.ties import ties_of
from ..query.candidates import listings
from ..query.found import rank_found, rank_given
from ..query.merging import merged
from ..query.pipeline import Ranked, Row, Search, ranked_fields
from ..review.blocks import NominatedBlocks
from ..review.cases import NominatedCases
from ..review.subjects import Nominated
from ..sources.stored import StoredSources
from .question import Question

if TYPE_CHECKING:
    from ...engine.explain.evidence import Contribution


class LikeBlocks(Question):
    request: ClassVar[type] = NominateRequest
    title = "More like {}"
    candidate = "block"

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        return self.rank_each(search, [examples])[0]

    def rank_each(self, search: Search, groups: Sequence[Sequence[Example]]) -> list[Ranked]:
        settings, pulled = search.settings, list(map(search.pull, groups))
        listed = [scope for scope in search.scopes if search.sources[scope.graph].has_blocks(scope)]
        if (
            settings.grow
            or settings.fix
            or settings.exact
            or settings.candidates is not None
            or any(each.pattern for group in groups for each in group)
        ):
            listed = []
        parts = [_rank_blocks(search, listed, pulled)] if listed else []
        parts += [
            [
                (rank_found if settings.candidates is None else rank_given)(search, scope, examples)
                for examples in pulled
            ]
            for scope in search.scopes
            if scope not in listed
        ]
        kept = settings.top if settings.exact else search.kept
        return [merged(each, "delta", kept) for each in zip(*parts, strict=True)]

    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        if sources[result.query.graph].record.kind == "reddit":
            from ..review.subreddits import NominatedSubreddits

            return NominatedSubreddits(sources, result)
        return (NominatedCases if result.query.searched else NominatedBlocks)(sources, result)

    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        compared = compared_with_example(result, chosen, chosen.subgraph)
        if chosen.rule is None:
            return compared
        # Cases of one rule differ in size, so a pairing only lays them out alike, and claims nothing.
        rule, ties = result.query.rules[chosen.rule - 1].words, ties_of(chosen.subgraph.graph)
        return compared | {
            "rule": rule,
            "remarks": (f"It fits the rule: {rule}.", *(f"{tie.words}." for tie in ties)),
            "pairing": replace(compared["pairing"], confidence=None),
        }


def _rank_blocks(search: Search, scopes: Sequence[Address], groups: Sequence[list[Subgraph]]) -> list[Ranked]:
    settings = search.settings
    delta = search.sources[scopes[0].graph].delta(settings.delta, settings)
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


def compared_with_example(result: QueryResult, chosen: Nomination, candidate: Subgraph) -> dict[str, Any]:
    """How `candidate` pairs up with the closest example, and what each kind of evidence made of it."""
    from ...engine.context.alignment import CONNECTIONS, POSITIONS
    from ...engine.deltas.registry import ALIASES
    from ...engine.explain.differences import differences
    from ...engine.explain.pairing import Pairing, pair_as_method_2, pair_vertices

    query, settings = result.query, result.query.settings
    example, pulled = _closest_example(result, chosen, candidate)
    if chosen.mapping is not None:
        pairing = Pairing.given(pulled, candidate, chosen.mapping, "the search")
    elif ALIASES.get(query.settings.delta, query.settings.delta) == "matching":
        pairing = pair_as_method_2(pulled, candidate, settings)
    else:
        aligned = query.settings.vertices or bool({POSITIONS, CONNECTIONS} & set(query.evidence_names))
        pairing = pair_vertices(pulled, candidate, settings, aligned=aligned)
    searched = chosen.differences is not None and (chosen.mapping is not None or chosen.rule is not None)
    return {
        "example": example.label,
        "evidence": _contributions(result, chosen),
        "pairing": pairing,
        "differences": chosen.differences if searched else tuple(differences(pairing)),
    }


def _closest_example(
    result: QueryResult, chosen: Nomination, candidate: Subgraph
) -> tuple[Example, Subgraph]:
    from ...engine.deltas.registry import make_delta
    from ...engine.nominate.ranking import compare_blocks

    examples = result.query.examples
    # Sets of vertices can share a label, and a ranking of vertices does not record the closest example.
    possible = [example for example in examples if example.label == chosen.example] or list(examples)
    pulled = list(map(result.pull_example, possible))
    closest = 0
    if len(pulled) > 1:
        delta = make_delta("default", result.query.settings)
        closest = int(compare_blocks(pulled, [candidate], delta).delta.argmin())
    return possible[closest], pulled[closest]


def _contributions(result: QueryResult, chosen: Nomination) -> "tuple[Contribution, ...]":
    from ...engine.explain.evidence import contributions

    rows = [row for row in result if row.evidence.keys() >= chosen.evidence.keys()]
    evidence = {kind: np.array([row.evidence[kind] for row in rows]) for kind in chosen.evidence}
    if not evidence:
        return ()
    return tuple(contributions(np.array([row.delta for row in rows]), evidence, rows.index(chosen)))
