"""More members of a group, from a few: seed set expansion, or vertex nomination within one graph.

The steps are in `region`, `evidence`, `scoring` and `membership`, in that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.requests import DeltaSettings
from ..calibration.checks import Folds, kept_below
from ..calibration.probability import Numbers
from ..fitted import NUMBERS
from .membership import GroupRanking, chances, size_range
from .scoring import GroupEvidence, kind_shares, mixed_weights


@dataclass(frozen=True, eq=False)
class Expansion:
    """Vertices are positions in `scope.members`."""

    probability: FloatArray
    """The chance that each belongs: 1 for the members and 0 for those known not to. With a lone member, which
    nothing can be checked on, it is NaN for the others."""
    order: IntArray
    """The vertices that nobody has answered for, the likeliest first."""
    size: tuple[int, int] | None
    """The least and the most of the scope's vertices that the group probably has, with those that are known.
    None if there is a lone member, or the members are no closer to each other than strangers can be."""
    used: str


def expand(
    scope: Subgraph,
    members: IntArray | Sequence[int],
    settings: DeltaSettings | None = None,
    non_members: IntArray | Sequence[int] = (),
    confirmed: IntArray | Sequence[int] = (),
) -> Expansion:
    """Rank the vertices of `scope` by the chance that they belong with `members`.

    The result depends only on the arguments.

    Parameters
    ----------
    scope
        The vertices to rank. Evidence comes from the whole of its host.
    members
        The examples, which are taken as a fair sample of the group. These and the answers are positions in
        `scope.host`, in or out of the scope.
    settings
        Its `features` and `seed` are used.
    non_members, confirmed
        The vertices that a review ruled out, and those that it added.

    Returns
    -------
    The order, the probabilities and a range for the size of the group.

    Examples
    --------
    >>> cliques = np.kron(np.eye(20), np.ones((6, 6))) + np.eye(120, k=1) + np.eye(120, k=-1) > 0
    >>> found = expand(Subgraph.whole(Graph.from_adjacency(cliques)), [13, 14, 15])
    >>> sorted(found.order[:3].tolist())
    [12, 16, 17]

    References
    ----------
    Kloumann and Kleinberg (2014), Community membership identification from small seed sets.
    """
    host, settings = scope.host, settings or DeltaSettings()
    examples, added, ruled_out = (
        np.unique(np.array(each, np.int64)) for each in (members, confirmed, non_members)
    )
    yes = np.union1d(examples, added)
    if not len(yes):
        raise InputError("Give at least one member of the group.")
    if len(both := np.intersect1d(yes, ruled_out)):
        raise InputError(f"The vertex {host.ids[both[0]]!r} is given as a member and as no member.")
    # The matrices are small, so further threads would only spin while they wait for work.
    with threadpool_limits(1):
        evidence = GroupEvidence.gather(host, Folds.of(yes, ruled_out), settings)
        return expansion_from(evidence, examples, scope.members, NUMBERS, settings.seed)


def expansion_from(
    evidence: GroupEvidence, examples: IntArray, scope: IntArray, numbers: Numbers, seed: int
) -> Expansion:
    """The rest of `expand`, which a benchmark can run with `numbers` that were fitted on other data."""
    folds = evidence.folds
    ranking = GroupRanking.of(evidence, np.isin(folds.vertices, examples), numbers, seed)
    probability, size = np.zeros(len(evidence.degree)), None
    probability[folds.vertices[folds.is_member]] = 1
    known = int(probability[scope].sum())
    if not len(ranking.order):
        size = known, known
    elif np.isnan(ranking.support):
        probability[ranking.order] = np.nan
    else:
        probability[ranking.order] = chance = chances(ranking, numbers)
        if ranking.support >= 0.5:
            low, high = np.multiply(size_range(ranking, chance, numbers), probability[scope].sum())
            size = max(known, int(low)), min(len(scope), int(np.ceil(high)))
        else:
            probability[ranking.order] = kept_below(chance, 0.5)
    place = np.full(len(probability), -1)
    place[scope] = np.arange(len(scope))
    order = place[ranking.order]
    used = evidence.used(ranking.weights, ranking.order[: 2 * len(folds.vertices) + 10])
    return Expansion(probability[scope], order[order >= 0], size, used)


def evidence_for(
    host: Graph, vertex: int, members: IntArray, settings: DeltaSettings, non_members: IntArray
) -> dict[str, FloatArray]:
    """What each kind of evidence adds to the scores of `vertex`, and then of those around the members."""
    with threadpool_limits(1):
        evidence = GroupEvidence.gather(host, Folds.of(np.setdiff1d(members, vertex), non_members), settings)
    by_kind = evidence.by_kind(mixed_weights(kind_shares(evidence, NUMBERS), NUMBERS))
    others = np.setdiff1d(evidence.region, np.r_[members, non_members, vertex])
    return {kind: values[np.r_[vertex, others]] for kind, values in by_kind.items()}
