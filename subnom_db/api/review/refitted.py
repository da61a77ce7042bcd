"""Groups and alignments under review. Their method runs again on the answers, so each moves every row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...engine.review.records import Agenda, Judgement, Standing
from ...model.address import Address
from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ...model.results import QueryResult
from ...model.verdicts import Question, Rule
from ..query import members, pairs
from ..query.settings import delta_settings
from ..sources.stored import StoredSources
from .subjects import Bearing, NominatedVertices, neighbour

# A question about a vertex that is this sure, either way, is unlikely to help.
_LEAST_DOUBT = 0.05


class _Refitted(NominatedVertices):
    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self.scope = sources[self.query.graph].block(Address.parse(self.query.scope))
        self.settings = delta_settings(self.query.settings)

    def values(self, probability: FloatArray) -> FloatArray:
        return probability

    def _bearing(self, name: str, graph: Graph, vertex: int) -> Bearing:
        return Bearing(name, None, self._places(name))

    def _places_in(self, block: Subgraph) -> IntArray:
        """Where each candidate is among the block's members, or -1 if a refresh has removed it."""
        place_of = {vertex: place for place, vertex in enumerate(block.ids.tolist())}
        return np.array([place_of.get(name, -1) for name in self.names])

    def _standing(
        self, chance: FloatArray, confirmed: BoolArray, places: IntArray, best: int | None
    ) -> Standing:
        """`best` is the place that the method would ask about. After it come the most doubtful."""
        doubt = np.minimum(chance, 1 - chance)
        queue = np.lexsort((-doubt, places != best))
        agenda = Agenda(queue, doubt[queue] >= _LEAST_DOUBT)
        return Standing(np.argsort(-chance, kind="stable"), chance, confirmed, lambda reviewer: agenda)


class NominatedMembers(_Refitted):
    def standing(self, judgements: Sequence[Judgement], rule: Rule) -> Standing:
        from ...engine.expand.expand import expand

        host, places = self.scope.host, self._places_in(self.scope)
        examples = [self.sources.example(example) for example in self.query.examples]
        seeds = members.given_members(examples, self.scope)
        yes, no = (host.positions(vertex for vertex, _ in side) for side in _decided(judgements, host, host))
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
        return replace(standing, notes=members.where_it_ends(found, len(seeds)))


class NominatedPairs(_Refitted):
    def standing(self, judgements: Sequence[Judgement], rule: Rule) -> Standing:
        from ...engine.align.align import align

        first, second = self.sources.example(self.query.examples[0]), self.scope
        yes, no = _decided(judgements, first.host, second.host)
        given = [pair for pair in self.query.settings.known if _exists(pair, first.host, second.host)]
        # Where two pairs claim one vertex, the later answer stands.
        by_vertex = {vertex: partner for vertex, partner in [*given, *yes] if (vertex, partner) not in no}
        known = {partner: vertex for vertex, partner in by_vertex.items() if partner is not None}
        found = align(
            first,
            second,
            self.settings,
            pairs.places_of(zip(known.values(), known, strict=True), first, second),
            pairs.places_of(((vertex, other) for vertex, other in no if other is not None), first, second),
        )
        places, ids = self._places_in(first), [*pairs.partner_ids(found, second), None]
        partners = [ids[place] for place in places.tolist()]
        confirmed = np.array([pair in yes for pair in zip(self.names, partners, strict=True)])
        chance = np.where(places >= 0, found.confidence[places], 0)
        standing = self._standing(chance, confirmed, places, found.next_question())
        return replace(standing, partners=partners, notes=pairs.summary(found))

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> Question | None:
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


Pair = tuple[str, str | None]


def _decided(
    judgements: Sequence[Judgement], ours: Graph, theirs: Graph
) -> tuple[dict[Pair, int], dict[Pair, int]]:
    """The vertices, each with any partner, that most said yes to and no to. The latest come last."""
    lead: Counter[Pair] = Counter()
    for each in judgements:
        pair = str(each.vertex), each.partner
        if _exists(pair, ours, theirs):
            lead[pair] = lead.pop(pair, 0) + (each.answer == "yes") - (each.answer == "no")
    return +lead, -lead


def _exists(pair: Pair, ours: Graph, theirs: Graph) -> bool:
    return pair[0] in ours.position_of and (pair[1] is None or pair[1] in theirs.position_of)
