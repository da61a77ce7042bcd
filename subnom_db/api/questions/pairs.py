"""`align`: which vertex of one graph or block is which of another?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import AlignRequest
from ...model.results import Nomination, QueryResult
from ...model.text import counted
from ...model.verdicts import ReviewQuestion, Rule
from ..query.pipeline import Ranked, Search, vertex_row
from ..review.refitted import Refitted, decided_pairs, pair_exists
from ..review.subjects import Nominated, neighbour
from ..sources.stored import StoredSources
from .question import Question

if TYPE_CHECKING:
    from ...engine.align.align import Alignment

_SURE = 0.9


class Partners(Question):
    request = AlignRequest
    can_stand = False
    answers_are_examples = True

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        from ...engine.align.align import align

        (first,), second = search.pull(examples), search.whole_scope(search.only_scope())
        graph = next((name for name, source in search.sources.items() if source.host is first.host), "")
        known = places_of(search.settings.known, first, second)
        found = align(first, second, search.settings, known)
        partners = partner_ids(found, second)
        rows = [
            vertex_row(
                graph, first, first.members[i], partner=partners[i], probability=float(found.confidence[i])
            )
            for i in np.argsort(-found.confidence, kind="stable").tolist()
        ]
        return Ranked(rows, found.used, second.size, summary(found))

    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        return NominatedPairs(sources, result)

    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        from ...engine.explain.differences import differences
        from ...engine.explain.vertices import around_pair

        query = result.query
        first, second = map(result.pull_example, (query.examples[0], Example(query.scope)))
        rows = [row for row in result if row.partner in second.host.position_of]
        partners = {str(row.vertex): str(row.partner) for row in rows}
        confidence = {str(row.vertex): row.probability or 0 for row in rows}
        pairing = around_pair(first, second, str(chosen.vertex), partners, confidence)
        remarks = (
            f"Its partner is {chosen.partner}." if chosen.partner is not None else "It has no partner.",
            f"Among it and its neighbours, the alignment keeps {pairing.shared[0].sum():,} of "
            f"{counted(len(pairing.shared[0]), 'edge')}.",
        )
        return {
            "pairing": pairing,
            "partner": chosen.partner,
            "remarks": remarks,
            "differences": tuple(differences(pairing)),
            "titles": (
                f"around {chosen.vertex}",
                f"around {chosen.partner or 'the partners of its neighbours'}",
            ),
        }


class NominatedPairs(Refitted):
    def standing(self, judgements: Sequence[Judgement], rule: Rule) -> Standing:
        from ...engine.align.align import align

        first, second = self.sources.example(self.query.examples[0]), self.scope
        yes, no = decided_pairs(judgements, first.host, second.host)
        given = [pair for pair in self.query.settings.known if pair_exists(pair, first.host, second.host)]
        # Where two pairs claim one vertex, the later answer stands.
        by_vertex = {vertex: partner for vertex, partner in [*given, *yes] if (vertex, partner) not in no}
        known = {partner: vertex for vertex, partner in by_vertex.items() if partner is not None}
        found = align(
            first,
            second,
            self.settings,
            places_of(zip(known.values(), known, strict=True), first, second),
            places_of(((vertex, other) for vertex, other in no if other is not None), first, second),
        )
        places, ids = self._places_in(first), [*partner_ids(found, second), None]
        partners = [ids[place] for place in places.tolist()]
        confirmed = np.array([pair in yes for pair in zip(self.names, partners, strict=True)])
        chance = np.where(places >= 0, found.confidence[places], 0)
        standing = self._standing(chance, confirmed, places, found.next_question())
        return replace(standing, partners=partners, notes=summary(found))

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> ReviewQuestion | None:
        unpaired = [
            Judgement(reviewer, name, "unsure", ())
            for name, partner in zip(self.names, standing.partners, strict=True)
            if partner is None
        ]
        if (question := super().next_question(standing, [*judgements, *unpaired], reviewer)) is None:
            return None
        place, host = self.place_of[question.vertex], self.scope.host
        partner = host.position_of[str(standing.partners[place])]
        return replace(question, partner=neighbour(host, partner, float(standing.probability[place])))


def places_of(pairs: Iterable[tuple[str, str]], first: Subgraph, second: Subgraph) -> IntArray:
    """Pairs of ids as (pairs, 2) places among the blocks' members, less those outside the blocks.

    Between disjoint blocks of one graph, a pair can be written either way round.
    """
    pairs = list(pairs)
    if first.host is second.host and not np.isin(first.members, second.members).any():
        pairs += [(theirs, ours) for ours, theirs in pairs]
    sides = list(zip(*pairs, strict=True)) or [(), ()]
    positions = [block.host.positions(ids) for block, ids in zip((first, second), sides, strict=True)]
    inside = np.isin(positions[0], first.members) & np.isin(positions[1], second.members)
    return np.column_stack(
        [
            np.searchsorted(block.members, at[inside])
            for block, at in zip((first, second), positions, strict=True)
        ]
    )


def partner_ids(found: "Alignment", second: Subgraph) -> list[str | None]:
    ids = [*second.ids.tolist(), None]
    return [ids[partner] for partner in found.partners.tolist()]


def summary(found: "Alignment") -> tuple[str]:
    paired = found.partners >= 0
    sure = int((found.confidence[paired] >= _SURE).sum())
    return (
        f"{int(paired.sum()):,} of {counted(len(paired), 'vertex', 'vertices')} found a partner, "
        f"{sure:,} with a confidence of {_SURE} or more.",
    )
