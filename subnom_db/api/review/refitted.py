"""Groups and alignments under review. Their method runs again on the answers, so each moves every row."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...engine.review.records import Agenda, Judgement, Standing
from ...model.address import Address
from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ...model.results import QueryResult
from ..sources.stored import StoredSources
from .subjects import Bearing, NominatedVertices

# A question about a vertex that is this sure, either way, is unlikely to help.
_LEAST_DOUBT = 0.05


class Refitted(NominatedVertices):
    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self.scope = sources[self.query.graph].block(Address.parse(self.query.scope))
        self.settings = self.query.settings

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
        doubt = np.nan_to_num(np.minimum(chance, 1 - chance), nan=0.5)
        queue = np.lexsort((-doubt, places != best))
        agenda = Agenda(queue, doubt[queue] >= _LEAST_DOUBT)
        return Standing(np.argsort(-chance, kind="stable"), chance, confirmed, lambda reviewer: agenda)


Pair = tuple[str, str | None]


def decided_pairs(
    judgements: Sequence[Judgement], ours: Graph, theirs: Graph
) -> tuple[dict[Pair, int], dict[Pair, int]]:
    """The vertices, each with any partner, that most said yes to and no to. The latest come last."""
    lead: Counter[Pair] = Counter()
    for each in judgements:
        pair = str(each.vertex), each.partner
        if pair_exists(pair, ours, theirs):
            lead[pair] = lead.pop(pair, 0) + (each.answer == "yes") - (each.answer == "no")
    return +lead, -lead


def pair_exists(pair: Pair, ours: Graph, theirs: Graph) -> bool:
    return pair[0] in ours.position_of and (pair[1] is None or pair[1] in theirs.position_of)
