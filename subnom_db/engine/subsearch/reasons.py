"""Why each outlier, and each group of them, is one, in words."""

import numpy as np
from scipy import special

from ...model.arrays import Column, FloatArray, IntArray
from ...model.cleaning import OutlierGroup
from .blocks import BlockAssignment
from .task import Cause, StartResult


def outlier_groups(outcome: StartResult, blocks: BlockAssignment) -> list[OutlierGroup]:
    """Largest first."""
    groups, free = [], ~outcome.kept & (outcome.log_odds > 0)
    for ring in outcome.rings:
        reason = (
            f"a ring of {len(ring.members):,}: {ring.density:.0%} of its pairs are linked, where chance "
            f"gives {max(ring.chance_density, 0.001):.1%}, and its members have little else in common"
        )
        groups.append(OutlierGroup(ring.members[free[ring.members]], reason))
        free[ring.members] = False
    for block in outcome.blocks_apart:
        if len(members := block[free[block]]):
            groups.append(OutlierGroup(members, _block_reason(members, outcome, blocks)))
    return sorted((each for each in groups if len(each.members) > 1), key=lambda each: -len(each.members))


def _block_reason(members: IntArray, outcome: StartResult, blocks: BlockAssignment) -> str:
    if np.bincount(outcome.causes[members]).argmax() == Cause.SURPLUS:
        return (
            f"a block of {len(members):,} that is smaller than the communities asked for, and in none of them"
        )
    own, usual = blocks.degrees[members].mean(), blocks.degrees[blocks.kept].mean()
    reason = f"a group of {len(members):,} that favours no community"
    if abs(own - usual) < 0.2 * usual:
        return reason
    return f"{reason}, with about {own:,.0f} links each where others have {usual:,.0f}"


def outlier_reasons(outcome: StartResult, blocks: BlockAssignment, groups: list[OutlierGroup]) -> Column:
    """For each vertex, and None for those that are kept."""
    reasons = np.full(len(outcome.kept), None, dtype=object)
    alone = ~outcome.kept
    for group in groups:
        reasons[group.members], alone[group.members] = f"is in {group.reason}", False
    vertices = np.flatnonzero(alone)
    usual = blocks.connectivity * blocks.sizes
    expected = usual[blocks.labels[vertices]] * blocks.propensities[vertices, None]
    for vertex, row in zip(vertices.tolist(), expected, strict=True):
        reasons[vertex] = _reason(vertex, row, outcome, blocks)
    return reasons


def _reason(vertex: int, expected: FloatArray, outcome: StartResult, blocks: BlockAssignment) -> str:
    found, label = blocks.tallies[vertex], blocks.labels[vertex]
    if outcome.log_odds[vertex] <= 0:
        return "may be ordinary; left out to lower the cost or to make up the fraction"
    if outcome.causes[vertex] == Cause.SPAM:
        return (
            f"has {blocks.links.degrees[vertex]:,} links that look random: to vertices with little in common"
        )
    misfits = special.kl_div(found, expected + 1e-9)
    worst = int(misfits.argmax())
    if misfits[worst] < 2 and len(blocks.links.aspects) > 2:
        return f"has links whose weights, directions or types are unlike those in community {label}"
    return (
        f"has {found[worst]:,.0f} links to community {worst}, "
        f"where a member of community {label} would have {expected[worst]:,.1f}"
    )
