"""`expand`: which vertices of a scope belong with the given ones?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...model.arrays import IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import ExpandRequest
from ...model.results import Nomination, QueryResult
from ...model.text import counted
from ...model.verdicts import Rule
from ..query.pipeline import Ranked, Search, vertex_row
from ..review.refitted import Refitted, decided_pairs
from ..review.subjects import Nominated
from ..sources.stored import StoredSources
from .question import Question

if TYPE_CHECKING:
    from ...engine.expand.expand import Expansion

# Answers reorder everything, so a vertex can come up from far below.
_KEPT_AT_LEAST, _KEPT_PER_MEMBER = 1_000, 3


class MoreMembers(Question):
    request = ExpandRequest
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
        kept = order[: max(search.settings.top, _KEPT_AT_LEAST, min(_KEPT_PER_MEMBER * found.size, 20_000))]
        best = zip(scope.members[kept].tolist(), found.probability[kept].tolist(), strict=True)
        rows = [vertex_row(address.graph, scope, vertex, probability=chance) for vertex, chance in best]
        return Ranked(rows, found.used, len(order), where_it_ends(found, len(seeds)))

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
    def standing(self, judgements: Sequence[Judgement], rule: Rule) -> Standing:
        from ...engine.expand.expand import expand

        host, places = self.scope.host, self._places_in(self.scope)
        examples = [self.sources.example(example) for example in self.query.examples]
        seeds = given_members(examples, self.scope)
        yes, no = (
            host.positions(vertex for vertex, _ in side) for side in decided_pairs(judgements, host, host)
        )
        found = expand(
            self.scope,
            seeds,
            self.settings,
            non_members=np.setdiff1d(no, seeds),
            confirmed=np.setdiff1d(yes, seeds),
        )
        skipped = np.setdiff1d(np.arange(self.scope.size), places)
        chance = np.where(places >= 0, found.probability[places], 0)
        confirmed = np.isin(self.scope.members[places], yes) & (places >= 0)
        standing = self._standing(chance, confirmed, places, found.next_question(skipped))
        return replace(standing, notes=where_it_ends(found, len(seeds)))


def given_members(examples: Sequence[Subgraph], scope: Subgraph) -> IntArray:
    if any(example.host is not scope.host for example in examples):
        raise InputError("The members to expand from must be vertices of the scope's graph.")
    members: IntArray = np.unique(np.concatenate([example.members for example in examples]))
    return members


def where_it_ends(found: "Expansion", given: int) -> tuple[str]:
    more = max(0, found.size - given)
    end = f"so it ends near rank {more:,}" if more else "so it may have no others"
    return (f"The group probably has {counted(given + more, 'member')}, {end}.",)
