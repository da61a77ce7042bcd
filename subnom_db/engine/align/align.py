"""A partner for every vertex of one graph among those of another: graph matching, or network alignment.

The steps are in `starts`, `sampler`, `rival` and `confidence`, in that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...model.text import counted, listed
from ..calibration.checks import UNSETTLED
from ..fitted import NUMBERS
from ..match.joint import BETWEEN, OUTSIDE, JointGraph

if TYPE_CHECKING:
    from .confidence import DrawnPairing
    from .sampler import Sampler

Pairs: TypeAlias = Sequence[tuple[int, int]] | IntArray


# Two open pairings are reported as mirror images if at least this many pairs would be right in one.
_LEAST_MIRRORED = 6


class MirrorImage(NamedTuple):
    """Another pairing that fits about as well, and the vertex whose partner would settle which is right."""

    pairs: int
    """How many pairs it changes."""
    vertex: int
    other_partner: int


@dataclass(frozen=True, eq=False)
class Alignment:
    """Arrays have an entry for each of `first.members`. Partners are positions in `second.members`."""

    partners: IntArray
    """-1 for a vertex that probably has none."""
    confidence: FloatArray
    """The chance that the partner is right, and 0 where there is none."""
    likeliest: IntArray
    """The partners, with those that fit best but are probably no counterparts."""
    used: str
    mirror: MirrorImage | None = None
    is_supported: bool = True
    """False if a quite different pairing fits as well. No confidence is then above a half."""


def align(
    first: Subgraph,
    second: Subgraph,
    settings: DeltaSettings | None = None,
    known: Pairs = (),
    rejected: Pairs = (),
    earlier: Pairs = (),
) -> Alignment:
    """Pair the vertices of two graphs or blocks by their edges, types and chosen features.

    The result depends only on the arguments.

    Parameters
    ----------
    first, second
        They can differ in size, and can be two sides of one graph.
    settings
        Its `features` and `seed` are used.
    known, rejected
        Pairs of positions in the two `members` that are, and are not, partners.
    earlier
        The pairs of an earlier alignment. The search starts from these too, so that it finds no worse.

    Returns
    -------
    Each vertex's partner with its confidence, and any mirror image that fits as well.

    Examples
    --------
    >>> from subnom_db.model.graph import Graph
    >>> path = np.diag([1.0, 2, 3, 4, 5, 6, 7], 1)
    >>> ours, theirs = (Subgraph.whole(Graph.from_adjacency(each)) for each in (path, path[::-1, ::-1]))
    >>> align(ours, theirs).partners.tolist()
    [7, 6, 5, 4, 3, 2, 1, 0]
    """
    # The sampler is compiled, which a query of another kind should not have to load.
    from .confidence import find_pairing, judge
    from .sampler import Sampler

    settings = settings or DeltaSettings()
    given, ruled_out = _checked(first, second, known, rejected)
    if not (first.size and second.size):
        none = np.full(first.size, -1)
        return Alignment(none, np.zeros(first.size), none, "nothing")
    joint = JointGraph(first, second, settings.features, partner_types=True)
    sampler = Sampler(joint, joint.renumbered(given), joint.renumbered(ruled_out), settings.seed)
    pairing = find_pairing(sampler, joint.renumbered(np.array(earlier, np.int64).reshape(-1, 2)))
    is_given, confidence = judge(pairing, NUMBERS)
    ours = joint.place[joint.spans[0]]
    likeliest = np.where(pairing.partner >= 0, joint.order[pairing.partner] - first.size, -1)[ours]
    return Alignment(
        np.where(is_given[ours], likeliest, -1),
        confidence[ours],
        likeliest,
        _used(joint, settings, len(given)),
        _mirror_image(sampler, pairing, confidence),
        pairing.is_supported,
    )


def _mirror_image(sampler: "Sampler", pairing: "DrawnPairing", confidence: FloatArray) -> MirrorImage | None:
    """The part of the rival pairing that takes most confidence away, if that is much."""
    from .rival import telling_vertex

    rival, part = pairing.solution.rival, pairing.solution.part
    # Interchangeable halves have shared their confidence already, so their share is 1.
    is_twin = np.bincount(pairing.classes)[pairing.classes[: len(part)]] > 1
    is_open = (
        (part >= 0)
        & (rival >= 0)
        & (rival != pairing.partner)
        & ((pairing.solution.share < UNSETTLED) | is_twin)
    )
    # Leaves of one hub are twins too, but they do not change partners together.
    stakes = np.bincount(part[is_open], confidence[is_open], 1)
    chosen = is_open & (part == stakes.argmax())
    if (
        2 * stakes.max() < _LEAST_MIRRORED
        or confidence[chosen].mean() < 0.25
        or chosen.sum() < (part == stakes.argmax()).sum() / 2
    ):
        return None
    vertex, order = telling_vertex(sampler, pairing.mate, rival, confidence * chosen), sampler.joint.order
    return MirrorImage(int(chosen.sum()), int(order[vertex]), int(order[rival[vertex]]) - sampler.first)


def _checked(first: Subgraph, second: Subgraph, known: Pairs, rejected: Pairs) -> tuple[IntArray, IntArray]:
    given, ruled_out = (
        np.unique(np.array(each, np.int64).reshape(-1, 2), axis=0) for each in (known, rejected)
    )
    for block, column in zip((first, second), given.T, strict=True):
        if (counts := np.bincount(column)).max(initial=0) > 1:
            raise InputError(f"The known pairs give the vertex {block.ids[counts.argmax()]!r} two partners.")
    if len(both := given[np.isin(given @ [second.size, 1], ruled_out @ [second.size, 1])]):
        ours, theirs = first.ids[both[0, 0]], second.ids[both[0, 1]]
        raise InputError(f"The pair of {ours!r} and {theirs!r} is both known and rejected.")
    return given, ruled_out


def _used(joint: JointGraph, settings: DeltaSettings, known: int) -> str:
    arcs, hosts = joint.arcs, [block.host for block in joint.blocks]
    applies = {
        "directed edges" if joint.directed else "edges": True,
        "weights": (arcs.weights != 1).any(),
        "signs": (arcs.kinds % 2).any(),
        "vertex types": all(host.vertex_types is not None for host in hosts),
        "edge types": all(host.edge_types is not None for host in hosts),
        "the edges between the two": (arcs.reach == BETWEEN).any(),
        "shared neighbours": (arcs.reach == OUTSIDE).any(),
        f"the features {', '.join(settings.features)}": settings.features,
        counted(known, "known pair"): known,
    }
    return listed([phrase for phrase, holds in applies.items() if holds])
