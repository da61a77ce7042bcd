"""Lays one side over the other by their edges, with the aligner's soft pairing."""

from collections.abc import Sequence

import numpy as np

from ..kernels.matrices import inverse
from ..match.joint import JointGraph
from ..match.soft import CELLS, soft_pairing
from ..match.soft import MAX_DENSE_VERTICES as MAX_ALIGNED_VERTICES
from .sides import Sides
from .transport import Transport

__all__ = ["CELLS", "MAX_ALIGNED_VERTICES", "align_connections"]


def align_connections(
    sides: Sides, features: Sequence[str], known: Sequence[tuple[str, str]] = ()
) -> Transport:
    """`known` pairs vertex ids of the two sides, either way round. Pairs that lie elsewhere are left out."""
    joint = JointGraph(sides.source, sides.target, tuple(features), mirror=sides.is_symmetry)
    pairs = []
    if known:
        first, second = (dict(zip(s.ids, range(s.size), strict=True)) for s in (sides.source, sides.target))
        given = [*known, *((b, a) for a, b in known if sides.shares_host)]
        pairs = [(first[a], second[b]) for a, b in given if a in first and b in second]
    plan, cells = soft_pairing(joint, joint.renumbered(np.array(pairs, dtype=np.int64).reshape(-1, 2)))
    ours, theirs = (
        own[:, joint.place[span] - span.start] for own, span in zip(cells, joint.spans, strict=True)
    )
    plan = plan * inverse(plan.sum(axis=0))
    return Transport(plan, plan.argmax(axis=0), (ours, theirs), plan.max(axis=0) @ theirs)
