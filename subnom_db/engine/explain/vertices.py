"""Why one vertex belongs with a group, or is the partner of another."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...model.arrays import IntArray
from ...model.graph import Graph, Subgraph
from ...model.text import counted
from ...model.ties import ties_between
from .differences import some_vertices
from .pairing import Pairing

_TIES_TOLD = 8


def among_members(members: Subgraph, vertex: int, probable: IntArray) -> tuple[Pairing, list[str]]:
    """The members, beside the members with `vertex`. `probable` are the others that seem to belong."""
    host, given = members.host, np.setdiff1d(members.members, vertex)
    joined = Subgraph(host, np.union1d(members.members, [vertex]))
    pairing = Pairing(members, joined, np.searchsorted(joined.members, members.members), "identity")
    neighbours = _neighbours(host, np.array([vertex]))
    linked, shared = np.intersect1d(neighbours, given), np.intersect1d(neighbours, _neighbours(host, given))
    named = f": {some_vertices(host, linked)}" if len(linked) else ""
    return pairing, [
        f"It is linked to {len(linked):,} of the {counted(len(given), 'known member')}{named}.",
        *(f"{tie.words}." for tie in ties_between(host, vertex, given)[:_TIES_TOLD]),
        f"Of its {counted(len(neighbours), 'neighbour')}, it shares {len(shared):,} with them, and "
        f"{np.isin(neighbours, np.r_[given, probable]).sum():,} probably belong to the group.",
    ]


def around_pair(
    first: Subgraph,
    second: Subgraph,
    vertex: str,
    partners: Mapping[str, str],
    confidence: Mapping[str, float],
) -> Pairing:
    """`vertex` with its neighbours, beside their partners and its own partner's neighbours."""
    ours = _with_neighbours(first, vertex)
    theirs = second.host.positions(partners[each] for each in ours.ids.tolist() if each in partners)
    if vertex in partners:
        theirs = np.r_[theirs, _with_neighbours(second, partners[vertex]).members]
    pairing = Pairing.given(ours, Subgraph(second.host, np.unique(theirs)), partners, "the alignment")
    return replace(pairing, confidence=np.array([confidence.get(each, 0) for each in ours.ids.tolist()]))


def _with_neighbours(block: Subgraph, vertex: str) -> Subgraph:
    own = block.host.positions([vertex])
    return Subgraph(block.host, np.union1d(own, np.intersect1d(_neighbours(block.host, own), block.members)))


def _neighbours(graph: Graph, vertices: IntArray) -> IntArray:
    ends = graph.targets[np.isin(graph.sources, vertices)], graph.sources[np.isin(graph.targets, vertices)]
    return np.setdiff1d(np.concatenate(ends), vertices)
