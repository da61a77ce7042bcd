"""Groups and alignments under review. Their method runs again on the answers, so each moves every row."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engine.review.cases import LEAST_DOUBT
from ...engine.review.records import Agenda, Judgement, Standing
from ...model.address import Address
from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ...model.results import QueryResult
from ...model.verdicts import Rule
from ...store.connection import Transaction
from ...store.verdicts import read_ranks
from ..sources.stored import StoredSources
from .subjects import Bearing, NominatedVertices, Settle

Pair = tuple[str, str | None]
"""A vertex that was judged, with its partner in an alignment."""


class Refit(NamedTuple):
    order: IntArray
    """Candidates, best first."""
    chance: FloatArray
    """By candidate, as are `partners`."""
    partners: Sequence[str | None]
    notes: tuple[str, ...] | None


class Refitted(NominatedVertices):
    """An answer moves its own row at once. The method then runs again behind it, and moves the rest.

    Reading a review never runs it, so a review shows the stored ranking, also after a refresh.
    """

    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self.scope = sources[self.query.graph].block(Address.parse(self.query.scope))
        self.settings = self.query.settings

    @abstractmethod
    def refit(self, judgements: Sequence[Judgement]) -> Refit:
        """What the method finds, given these answers."""

    @abstractmethod
    def worth_asking(self, chance: FloatArray) -> FloatArray:
        """By candidate, how much an answer would tell."""

    @abstractmethod
    def pinned(self, refit: Refit, yes: Sequence[Pair], no: Sequence[Pair]) -> Refit:
        """The same, with the answered rows as they were answered. Its order is left to the caller."""

    def standing(self, judgements: Sequence[Judgement], rule: Rule, before: Standing | None) -> Standing:
        yes, no = ([pair for pair in side if pair[0] in self.place_of] for side in decided_pairs(judgements))
        if before is None or not any(decided_pairs(judgements)):
            partners = [row.partner for row in self.result]
            refit = Refit(np.arange(len(self.names)), self.first_values, partners, self.query.notes)
        else:
            refit = Refit(before.order, before.probability, before.partners, before.notes)
        moved = self.pinned(refit, yes, no)
        direction = np.sign(np.nan_to_num(refit.chance, nan=0.5) - np.nan_to_num(moved.chance, nan=0.5))
        order = refit.order[np.argsort(direction[refit.order], kind="stable")]
        return self._standing(moved._replace(order=order), judgements)

    def calls_for_search(self, judgements: Sequence[Judgement], rule: Rule, old: Sequence[Judgement]) -> bool:
        now, before = ([list(side) for side in decided_pairs(each)] for each in (judgements, old))
        return any(now) and now != before

    def search_again(self, judgements: Sequence[Judgement], rule: Rule, settle: Settle) -> None:
        found = self._standing(self.refit(judgements), judgements) if any(decided_pairs(judgements)) else None
        self.sources.store.transact(lambda transaction: settle(transaction, self, found), idempotent=True)

    def as_stored(self, transaction: Transaction, judgements: Sequence[Judgement]) -> Standing | None:
        if not judgements:
            return None
        ranks = read_ranks(transaction, self.query.id)
        chance = np.array(ranks.values, dtype=np.float64)
        return self._standing(Refit(np.argsort(ranks.ranks), chance, ranks.partners, ranks.notes), judgements)

    def values(self, probability: FloatArray) -> FloatArray:
        return probability

    def places_in(self, block: Subgraph) -> IntArray:
        """Where each candidate is among the block's members, or -1 if a refresh has removed it."""
        positions = np.array([block.host.position_of.get(name, -1) for name in self.names])
        places = np.minimum(np.searchsorted(block.members, positions), block.size - 1)
        return np.where(block.members[places] == positions, places, -1)

    def _bearing(self, name: str, graph: Graph, vertex: int) -> Bearing:
        return Bearing(name, None, self._places(name))

    def _standing(self, refit: Refit, judgements: Sequence[Judgement]) -> Standing:
        partners = refit.partners if self.query.layout.of_example else ()
        confirmed = np.zeros(len(self.names), dtype=np.bool_)
        for vertex, partner in decided_pairs(judgements)[0]:
            if (place := self.place_of.get(vertex)) is not None:
                confirmed[place] |= not partners or partners[place] == partner
        # With no probability to go by, the questions go down the ranking.
        chance = np.nan_to_num(refit.chance, nan=0.5)
        queue = refit.order[np.argsort(-self.worth_asking(chance)[refit.order], kind="stable")]
        agenda = Agenda(queue, np.minimum(chance, 1 - chance)[queue] >= LEAST_DOUBT)
        return Standing(
            refit.order,
            refit.chance,
            confirmed,
            lambda reviewer: agenda,
            partners=partners,
            notes=refit.notes,
        )


def decided_pairs(judgements: Sequence[Judgement]) -> tuple[dict[Pair, int], dict[Pair, int]]:
    """The vertices, each with any partner, that most said yes to and no to. The latest come last."""
    lead: Counter[Pair] = Counter()
    for each in judgements:
        pair = str(each.vertex), each.partner
        lead[pair] = lead.pop(pair, 0) + (each.answer == "yes") - (each.answer == "no")
    return +lead, -lead
