"""`align`: which vertex of one graph or block is which of another?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import AlignRequest
from ...model.results import Nomination, QueryResult
from ...model.text import counted
from ...model.verdicts import ReviewQuestion
from ..query.pipeline import Ranked, Search, vertex_row
from ..review.refitted import Pair, Refit, Refitted, decided_pairs
from ..review.subjects import Bearing, Nominated, neighbour
from ..sources.stored import StoredSources
from .question import Question

if TYPE_CHECKING:
    from ...engine.align.align import Alignment

_SURE = 0.9
# An alignment that changes this share of the pairs is another solution, and no refinement.
_ANOTHER_SOLUTION = 0.25
# Half of the doubtful pairs of a good solution are wrong, and few of a wrong one's are right. So it takes
# this many noes to tell as much as one yes.
_NOES_TO_OVERTURN = 3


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
        return Ranked(rows, found.used, second.size, summary(found, first, second))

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
    def refit(self, judgements: Sequence[Judgement]) -> Refit:
        from ...engine.align.align import align

        first, second = self._first, self.scope
        yes, no, given = (
            [pair for pair in pairs if self._exists(*pair)]
            for pairs in (*decided_pairs(judgements), self.settings.known)
        )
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
        places, ids = self.places_in(first), [*partner_ids(found, second), None]
        partners = [ids[place] for place in places.tolist()]
        if self._is_unfounded(partners, dict(yes), no):
            first_partners = [row.partner for row in self.result]
            kept = Refit(np.arange(len(places)), self.first_values, first_partners, self.query.notes)
            kept = self.pinned(kept, yes, no)
            return kept._replace(order=np.argsort(-kept.chance, kind="stable"))
        chance = np.where(places >= 0, found.confidence[places], 0)
        return Refit(np.argsort(-chance, kind="stable"), chance, partners, summary(found, first, second))

    def _is_unfounded(
        self, partners: Sequence[str | None], confirmed: Mapping[str, str | None], rejected: Sequence[Pair]
    ) -> bool:
        """Whether these partners are another solution than the first, which the answers do not speak against.

        A new run can settle on a mirror image by chance, and a no on one doubtful pair is no reason for it.
        """
        first = {str(row.vertex): row.partner for row in self.result if row.partner is not None}
        now = dict(zip(self.names, partners, strict=True))
        changed = sum(now[vertex] != partner for vertex, partner in first.items())
        agreed = [first[vertex] == partner for vertex, partner in confirmed.items() if vertex in first]
        noes = sum(first.get(vertex) == partner for vertex, partner in rejected)
        against = noes + _NOES_TO_OVERTURN * (agreed.count(False) - agreed.count(True))
        return changed > _ANOTHER_SOLUTION * len(first) and against < _NOES_TO_OVERTURN

    def pinned(self, refit: Refit, yes: Sequence[Pair], no: Sequence[Pair]) -> Refit:
        chance, partners = refit.chance.copy(), list(refit.partners)
        holder = {partner: place for place, partner in enumerate(partners)}
        for vertex, partner in no:
            if partners[place := self.place_of[vertex]] == partner:
                partners[place], chance[place] = None, 0
        # Of two partners that were confirmed for one vertex, the later stands.
        for vertex, partner in dict(yes).items():
            if partner is not None:
                if (other := holder.get(partner)) is not None and partners[other] == partner:
                    partners[other], chance[other] = None, 0
                place = holder[partner] = self.place_of[vertex]
                partners[place], chance[place] = partner, 1
        return refit._replace(chance=chance, partners=partners)

    def worth_asking(self, chance: FloatArray) -> FloatArray:
        """An answer tells most where it is least foreseeable, and where many neighbours depend on it."""
        return np.asarray(chance * (1 - chance) * np.sqrt(1 + self._degrees))

    def words(self, bearing: Bearing, partner: str | None = None) -> str:
        if partner is None:
            return f"Is it right that {self.caption(bearing)} has no partner?"
        host = self.scope.host
        named = host.caption_with_type(host.position_of[partner]) if partner in host.position_of else partner
        return f"Is {self.caption(bearing)} the same as {named}?"

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> ReviewQuestion | None:
        unpaired = [
            Judgement(reviewer, name, "unsure", ())
            for name, partner in zip(self.names, standing.partners, strict=True)
            if partner not in self.scope.host.position_of
        ]
        if (question := super().next_question(standing, [*judgements, *unpaired], reviewer)) is None:
            return None
        place, host = self.place_of[question.target], self.scope.host
        partner = str(standing.partners[place])
        confidence = float(np.nan_to_num(standing.probability[place]))
        return replace(
            question,
            words=self.words(Bearing(question.vertex, None, (place,)), partner),
            partner=neighbour(host, host.position_of[partner], confidence),
        )

    @cached_property
    def _first(self) -> Subgraph:
        return self.sources.example(self.query.examples[0])

    @cached_property
    def _degrees(self) -> IntArray:
        graph = self._first.graph
        degrees = np.bincount(np.r_[graph.sources, graph.targets], minlength=graph.n_vertices)
        return degrees[self.places_in(self._first)]

    def _exists(self, vertex: str, partner: str | None) -> bool:
        """A refresh can remove either."""
        return vertex in self._first.host.position_of and (
            partner is None or partner in self.scope.host.position_of
        )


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


def summary(found: "Alignment", first: Subgraph, second: Subgraph) -> tuple[str, ...]:
    paired = found.partners >= 0
    sure = int((found.confidence[paired] >= _SURE).sum())
    counts = (
        f"{int(paired.sum()):,} of {counted(len(paired), 'vertex', 'vertices')} found a partner, "
        f"{sure:,} with a confidence of {_SURE} or more."
    )
    if (mirror := found.mirror) is None:
        return (counts,)
    ours, theirs = second.ids[found.likeliest[mirror.vertex]], second.ids[mirror.other_partner]
    return (
        counts,
        f"A mirror image that changes {counted(mirror.pairs, 'pair')} fits about as well, and shares their "
        f"confidence. One known pair would settle it: is {first.ids[mirror.vertex]} the same as {ours}, as "
        f"here, or as {theirs}?",
    )
