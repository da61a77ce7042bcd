"""What a candidate lacks, adds or changes, in a few sentences however large the two are."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.graph import Graph
from ...model.text import counted, listed
from .pairing import Pairing

_NAMED = 3


def differences(pairing: Pairing) -> Iterator[str]:
    example, candidate, partner = pairing.example.graph, pairing.candidate.graph, pairing.partner
    if len(missing := np.flatnonzero(partner < 0)):
        yield f"Nothing stands for the example's {some_vertices(example, missing)}."
    if len(extra := np.setdiff1d(np.arange(candidate.n_vertices), partner)):
        yield f"The candidate also has {some_vertices(candidate, extra)}."
    if (ours := example.vertex_types) and (theirs := candidate.vertex_types):
        unlike = [
            f"{candidate.caption_with_type(partner[vertex])} stands for {example.caption_with_type(vertex)}"
            for vertex in np.flatnonzero(partner >= 0)
            if ours.name(vertex) != theirs.name(partner[vertex])
        ]
        if unlike:
            yield f"Types differ in {counted(len(unlike), 'pair')}: {_some(unlike, len(unlike))}."
    changed = [
        np.isin(np.arange(len(s)), p) & ~s for s, p in zip(pairing.shared, pairing.parallel, strict=True)
    ]
    for side, verb, chosen in (
        (0, "lacks", ~pairing.shared[0] & ~changed[0]),
        (0, "has another type or sign for", changed[0]),
        (1, "adds", ~pairing.shared[1] & ~changed[1]),
    ):
        if chosen.any():
            yield f"It {verb} {_some_edges(pairing, side, chosen)}."


def some_vertices(graph: Graph, vertices: IntArray) -> str:
    """The first few by caption and type, and how many more there are."""
    return _some([graph.caption_with_type(vertex) for vertex in vertices[:_NAMED]], len(vertices))


def _some_edges(pairing: Pairing, side: int, chosen: BoolArray) -> str:
    """A few edges by their ends, or many by their kinds."""
    edges, graph = pairing.edges[side], (pairing.example, pairing.candidate)[side].graph
    kinds = [
        f"{'negative' * int(edges.negative[e])} {edges.name(e)} edge".split() for e in np.flatnonzero(chosen)
    ]
    if len(kinds) > _NAMED:
        counts = Counter(map(" ".join, kinds)).most_common()
        rest = sum(count for _, count in counts[_NAMED:])
        return listed([counted(n, kind) for kind, n in counts[:_NAMED]] + [f"{rest:,} others"] * (rest > 0))
    where = "from {} to {}" if pairing.directed else "between {} and {}"
    places = [where.format(*map(graph.caption, ends)) for ends in edges.ends[chosen]]
    return listed([" ".join(["the", *kind, place]) for kind, place in zip(kinds, places, strict=True)])


def _some(phrases: Sequence[str], count: int) -> str:
    return listed([*phrases[:_NAMED], *[f"{count - _NAMED:,} more"] * (count > _NAMED)])
