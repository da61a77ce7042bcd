"""The vertices of the candidates of a search by example."""

from collections.abc import Sequence

from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ..deltas.protocol import DeltaSettings
from ..patterns.search import propose


def propose_candidates(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, seeds: Sequence[IntArray] = ()
) -> list[IntArray]:
    return [candidate.members for candidate in propose(examples, scope, settings)]
