"""How `expand` ranks: the vertices of a scope, by their chance of belonging with the given ones."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.text import counted
from .pipeline import Ranked, Search, vertex_row
from .settings import delta_settings

if TYPE_CHECKING:
    from ...engine.expand.expand import Expansion

# Answers reorder everything, so a vertex can come up from far below.
_KEPT_AT_LEAST, _KEPT_PER_MEMBER = 1_000, 3


def rank_members(search: Search, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.expand.expand import expand

    address = search.only_scope()
    scope = search.whole_scope(address)
    seeds = given_members(examples, scope)
    found = expand(scope, seeds, delta_settings(search.settings))
    order = found.order
    if (where := search.settings.where) is not None:
        order = order[search.sources[address.graph].vertices_where(where)[scope.members[order]]]
    kept = order[: max(search.settings.top, _KEPT_AT_LEAST, min(_KEPT_PER_MEMBER * found.size, 20_000))]
    best = zip(scope.members[kept].tolist(), found.probability[kept].tolist(), strict=True)
    rows = [vertex_row(address.graph, scope, vertex, probability=chance) for vertex, chance in best]
    return Ranked(rows, found.used, len(order), where_it_ends(found, len(seeds)))


def given_members(examples: Sequence[Subgraph], scope: Subgraph) -> IntArray:
    if any(example.host is not scope.host for example in examples):
        raise InputError("The members to expand from must be vertices of the scope's graph.")
    members: IntArray = np.unique(np.concatenate([example.members for example in examples]))
    return members


def where_it_ends(found: "Expansion", given: int) -> tuple[str]:
    more = max(0, found.size - given)
    end = f"so it ends near rank {more:,}" if more else "so it may have no others"
    return (f"The group probably has {counted(given + more, 'member')}, {end}.",)
