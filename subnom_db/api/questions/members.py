"""`expand`: which vertices of a scope belong with the given ones?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import ExpandRequest
from ...model.results import Nomination, QueryResult
from ...model.text import counted
from ...model.ties import ties_between
from ...model.verdicts import ReviewQuestion
from ..query.pipeline import Ranked, Search, vertex_row
from ..review.refitted import Pair, Refit, Refitted, decided_pairs
from ..review.subjects import Bearing, Nominated
from ..sources.stored import StoredSources
from .question import Question

if TYPE_CHECKING:
    from ...engine.expand.expand import Expansion

# Answers reorder everything, so a vertex can come up from far below.
_KEPT_AT_LEAST, _KEPT_PER_MEMBER = 1_000, 2
# Just past the end of the group, a yes finds a member that would have been missed.
_BEST_TO_ASK = 0.4
# Added to places from 0 before they are averaged, since the first few differ less than their ratios say.
_RANK_OFFSET = 3


class MoreMembers(Question):
    request = ExpandRequest
    title = "Who belongs with {}"
    answers_are_examples = True

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        from ...engine.expand.expand import expand

        address = search.only_scope()
        scope = search.whole_scope(address)
        seeds = given_members(search.pull(examples), scope)
        found = expand(scope, seeds, search.settings)
        order = found.order
        if (where := search.settings.where) is not None:
            order = order[search.sources[address.graph].vertices_where(where)[scope.members[order]]]
        most = found.size[1] if found.size else 0
        kept = order[: max(search.settings.top, _KEPT_AT_LEAST, min(_KEPT_PER_MEMBER * most, 20_000))]
        best = zip(scope.members[kept].tolist(), found.probability[kept].tolist(), strict=True)
        rows = [vertex_row(address.graph, scope, vertex, probability=chance) for vertex, chance in best]
        return Ranked(rows, found.used, len(order), where_it_ends(found))

    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        return NominatedMembers(sources, result)

    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        from ...engine.expand.expand import evidence_for
        from ...engine.explain.evidence import from_scores
        from ...engine.explain.vertices import among_members

        host, vertex = chosen.subgraph.host, int(chosen.subgraph.members[0])
        others = [row for row in result if row is not chosen and row.vertex in host.position_of]
        yes, no = (
            host.positions(str(row.vertex) for row in others if row.answer == a) for a in ("yes", "no")
        )
        given = [result.pull_example(example).members for example in result.query.examples]
        members = np.unique(np.concatenate([yes, *given]))
        probable = host.positions(str(row.vertex) for row in others if (row.probability or 0) >= 0.5)
        pairing, remarks = among_members(Subgraph(host, members), vertex, probable)
        scores = evidence_for(host, vertex, members, result.query.settings, no)
        titles = "the known members", f"with {host.caption(vertex)}"
        return {
            "pairing": pairing,
            "remarks": tuple(remarks),
            "evidence": from_scores(scores, 0),
            "titles": titles,
        }


class NominatedMembers(Refitted):
    def refit(self, judgements: Sequence[Judgement]) -> Refit:
        from ...engine.expand.expand import expand

        places, (yes, no) = self.places_in(self.scope), self._answered(judgements)
        found = expand(self.scope, self._given, self.settings, non_members=no, confirmed=yes)
        chance = np.where(places >= 0, found.probability[places], 0)
        rank = np.full(self.scope.size + 1, self.scope.size)
        rank[found.order] = np.arange(len(found.order))
        rank[:-1][np.isin(self.scope.members, yes)] = -1
        order = np.argsort(rank[places], kind="stable")
        # The confirmed members were asked about for ranking high, so they are no fair sample of the group, as
        # the given ones are. Each open row goes to the geometric mean of its new rank and its first.
        is_open = (rank[places][order] >= 0) & (rank[places][order] < self.scope.size)
        by_refit = order[is_open]
        products = (np.flatnonzero(is_open) + _RANK_OFFSET) * (by_refit + _RANK_OFFSET)
        order[is_open] = by_refit[np.argsort(products, kind="stable")]
        chance[order[is_open]] = chance[by_refit]
        return Refit(order, chance, (), where_it_ends(found))

    def pinned(self, refit: Refit, yes: Sequence[Pair], no: Sequence[Pair]) -> Refit:
        chance = refit.chance.copy()
        for side, value in (yes, 1), (no, 0):
            chance[[self.place_of[vertex] for vertex, _ in side]] = value
        return refit._replace(chance=chance)

    def worth_asking(self, chance: FloatArray) -> FloatArray:
        return np.asarray(-np.abs(chance - _BEST_TO_ASK))

    def words(self, bearing: Bearing, partner: str | None = None) -> str:
        return f"Does {self.caption(bearing)} belong to the group?"

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> ReviewQuestion | None:
        if (question := super().next_question(standing, judgements, reviewer)) is None:
            return None
        host, members = self.scope.host, np.r_[self._given, self._answered(judgements)[0]]
        return replace(question, ties=ties_between(host, host.position_of[question.target], members))

    @cached_property
    def _given(self) -> IntArray:
        return given_members([self.sources.example(example) for example in self.query.examples], self.scope)

    def _answered(self, judgements: Sequence[Judgement]) -> tuple[IntArray, IntArray]:
        """The positions of those that most said yes to, and no to. The given members stay members."""
        host = self.scope.host
        yes, no = (
            np.setdiff1d(host.positions(name for name, _ in side if name in host.position_of), self._given)
            for side in decided_pairs(judgements)
        )
        return yes, no


def given_members(examples: Sequence[Subgraph], scope: Subgraph) -> IntArray:
    if any(example.host is not scope.host for example in examples):
        raise InputError("The members to expand from must be vertices of the scope's graph.")
    members: IntArray = np.unique(np.concatenate([example.members for example in examples]))
    return members


def where_it_ends(found: "Expansion") -> tuple[str]:
    if found.size is not None:
        least, most = found.size
        size = counted(most, "member") if least == most else f"{least:,} to {most:,} members"
        return (f"The group probably has {size}, counting those that are known.",)
    if np.isnan(found.probability).any():
        return (
            "One member cannot show where a group ends, so there are no probabilities. Give two or more.",
        )
    return (
        "These members are no closer to each other than strangers can be, so there may be no group, and no "
        "probability is above a half. More members would tell.",
    )
