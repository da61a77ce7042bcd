"""How `align` ranks: every vertex of one graph or block with its partner in another, the surest first."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.text import counted
from .pipeline import Ranked, Search, vertex_row
from .settings import delta_settings

if TYPE_CHECKING:
    from ...engine.align.align import Alignment

_SURE = 0.9


def rank_pairs(search: Search, examples: Sequence[Subgraph]) -> Ranked:
    from ...engine.align.align import align

    (first,), second = examples, search.whole_scope(search.only_scope())
    graph = next((name for name, source in search.sources.items() if source.host is first.host), "")
    if search.settings.where is not None:
        raise InputError("An alignment pairs every vertex, so it takes no `where`.")
    known = places_of(search.settings.known, first, second)
    found = align(first, second, delta_settings(search.settings), known)
    partners = partner_ids(found, second)
    rows = [
        vertex_row(
            graph, first, first.members[i], partner=partners[i], probability=float(found.confidence[i])
        )
        for i in np.argsort(-found.confidence, kind="stable").tolist()
    ]
    return Ranked(rows, found.used, second.size, summary(found))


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
