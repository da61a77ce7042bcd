"""A partner for every vertex of one graph among those of another, with the chance that it is right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.text import counted, listed
from ..match.joint import BETWEEN, OUTSIDE, JointGraph
from ..settings import DeltaSettings

Pairs: TypeAlias = Sequence[tuple[int, int]] | IntArray


@dataclass(frozen=True, eq=False)
class Alignment:
    """Arrays have an entry for each of `first.members`. Partners are positions in `second.members`."""

    partners: IntArray
    """-1 for a vertex that probably has none."""
    confidence: FloatArray
    """The chance that the partner is right, and 0 where there is none."""
    likeliest: IntArray
    """The partners, with those that fit best but are probably no counterparts."""
    soft: Sparse
    """(first, second): how often the sampler drew each pair. It holds the runners-up."""
    doubt: FloatArray
    """How much an answer about each vertex's pair would tell."""
    used: str

    def next_question(self, skip: Iterable[int] = ()) -> int | None:
        """The vertex whose pair is best to ask about, or None if none is left."""
        open_to_ask = self.doubt > 0
        open_to_ask[list(skip)] = False
        return int(np.argmax(self.doubt * open_to_ask)) if open_to_ask.any() else None


def align(
    first: Subgraph,
    second: Subgraph,
    settings: DeltaSettings | None = None,
    known: Pairs = (),
    rejected: Pairs = (),
) -> Alignment:
    """Pair the vertices of two graphs or blocks by their edges, types and chosen features.

    `known` and `rejected` are pairs of positions in the two `members` that are, and are not, partners.
    The result depends only on the arguments.

    >>> from subnom_db.model.graph import Graph
    >>> path = np.diag([1.0, 2, 3, 4, 5, 6, 7], 1)
    >>> ours, theirs = (Subgraph.whole(Graph.from_adjacency(each)) for each in (path, path[::-1, ::-1]))
    >>> align(ours, theirs).partners.tolist()
    [7, 6, 5, 4, 3, 2, 1, 0]
    """
    from .chains import Sampler
    from .confidence import judge

    settings = settings or DeltaSettings()
    given, ruled_out = _checked(first, second, known, rejected)
    if not (first.size and second.size):
        none, zeros = np.full(first.size, -1), np.zeros(first.size)
        return Alignment(none, zeros, none, sparse.csr_array((first.size, second.size)), zeros, "nothing")
    joint = JointGraph(first, second, settings.features)
    sampler = Sampler(joint, joint.renumbered(given), joint.renumbered(ruled_out), settings.seed)
    found = judge(sampler)
    ours, theirs = (joint.place[span] for span in joint.spans)
    likeliest = np.where(found.partner >= 0, joint.order[found.partner] - first.size, -1)[ours]
    confidence = (found.confidence * found.has_partner)[ours]
    # An answer tells most where it is least foreseeable, and where many neighbours depend on it.
    reach = np.sqrt(1 + np.diff(joint.arcs.starts)[ours])
    return Alignment(
        np.where(found.has_partner[ours], likeliest, -1),
        confidence,
        likeliest,
        found.soft[ours][:, theirs],
        confidence * (1 - confidence) * reach,
        _used(joint, settings, len(given)),
    )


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
