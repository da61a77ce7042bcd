"""`align`: which vertex of one graph or block is which of another?"""

from collections.abc import Iterable, Sequence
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


class Partners(Question):
    request = AlignRequest
    title = "Partners for {}"
    can_stand = False
    answers_are_examples = True

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        from ...engine.align.align import align

        (first,), second = search.pull(examples), search.whole_scope(search.only_scope())
        graph = next((name for name, source in search.sources.items() if source.host is first.host), "")
        known = places_of(search.settings.known, first, second)
        found = align(first, second, search.settings, known)
        partners = partner_ids(found.partners, second)
        rows = [
            vertex_row(
                graph, first, first.members[i], partner=partners[i], probability=float(found.confidence[i])
            )
            for i in np.argsort(-found.confidence, kind="stable").tolist()
        ]
        notes = counts_of(found.partners, found.confidence), *doubts_about(found, first, second)
        return Ranked(rows, found.used, second.size, notes)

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
        from ...engine.review.pairs import Partnered, revised

        first, second = self._first, self.scope
        yes, no, given = (
            [pair for pair in pairs if self._exists(*pair)]
            for pairs in (*decided_pairs(judgements), self.settings.known)
        )
        # Where two pairs claim one vertex, the later answer stands.
        by_vertex = {vertex: partner for vertex, partner in [*given, *yes] if (vertex, partner) not in no}
        known = {partner: vertex for vertex, partner in by_vertex.items() if partner is not None}
        earlier = [(str(row.vertex), row.partner) for row in self.result]
        found = align(
            first,
            second,
            self.settings,
            *(
                places_of(((v, p) for v, p in pairs if p is not None and self._exists(v, p)), first, second)
                for pairs in (zip(known.values(), known, strict=True), no, earlier)
            ),
        )
        place_of = {name: place for place, name in enumerate(second.ids.tolist())}
        before = Partnered(np.array([place_of.get(partner, -1) for _, partner in earlier]), self.first_values)
        places = self.places_in(first)
        now = revised(
            before,
            Partnered(np.r_[found.partners, -1][places], np.r_[found.confidence, 0][places]),
            np.array([known.get(by_vertex.get(name) or "") == name for name in self.names]),
            np.array([pair in no for pair in earlier]),
        )
        shown = now or before
        notes = self.query.notes
        if now is not None:
            notes = counts_of(now.partners, now.confidence), *doubts_about(found, first, second)
        refit = self.pinned(
            Refit(places, shown.confidence, partner_ids(shown.partners, second), notes), yes, no
        )
        return refit._replace(order=np.argsort(-refit.chance, kind="stable"))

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


def partner_ids(partners: IntArray, second: Subgraph) -> list[str | None]:
    ids = [*second.ids.tolist(), None]
    return [ids[partner] for partner in partners.tolist()]


def counts_of(partners: IntArray, confidence: FloatArray) -> str:
    paired = partners >= 0
    return (
        f"{int(paired.sum()):,} of {counted(len(paired), 'vertex', 'vertices')} found a partner, "
        f"{int((confidence[paired] >= _SURE).sum()):,} with a confidence of {_SURE} or more."
    )


def doubts_about(found: "Alignment", first: Subgraph, second: Subgraph) -> tuple[str, ...]:
    if (mirror := found.mirror) is None:
        doubt = "A quite different pairing fits as well, so the two may be unrelated. Known pairs would tell."
        return () if found.is_supported else (doubt,)
    ours, theirs = second.ids[found.likeliest[mirror.vertex]], second.ids[mirror.other_partner]
    return (
        f"A mirror image that changes {counted(mirror.pairs, 'pair')} fits about as well, and shares their "
        f"confidence. One known pair would settle it: is {first.ids[mirror.vertex]} the same as {ours}, as "
        f"here, or as {theirs}?",
    )
