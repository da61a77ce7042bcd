"""Evidence from partner profiles: whom a block is tied to, by partner and by partner's type.

The Δ is the Hellinger distance between two profiles of `kernels/profiles.py`. Ties inside a block are left
out, so this is a second opinion on whatever the block's own edges and vertices say.

Between two sides, the nearest candidates are checked in reverse, as mutual nearest neighbours are in record
linkage. A candidate that only stands in for a missing match is itself closer to other vertices of the
example's side.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ....model.graph import Graph, Subgraph
from ....model.text import listed
from ...context.alignment import CONNECTIONS, POSITIONS
from ...context.locate import Meeting
from ...context.sides import Sides, indicators, places
from ...context.transport import Transport
from ...kernels.matrices import inverse, scaled
from ...kernels.profiles import profiles_of_ties
from ...limits import CHECKED_IN_REVERSE
from ...match.attributes import attributes_of
from .measurement import BlockPairs, Measurement, Ties


class SharedPartners:
    """The partners themselves. Under an alignment, all that correspond to one candidate block count as one.

    It applies where the surroundings were aligned, and in one graph to an example that is known by its ties.
    """

    name = "partners"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        delta, mutual = np.ones(blocks.shape), np.zeros(blocks.shape)
        measured = np.zeros(blocks.shape, dtype=bool)
        for meeting in blocks.meetings:
            sides, columns = meeting.alignment.sides, meeting.columns
            candidates = [blocks.candidates[column] for column in columns]
            for transport, rows in _by_transport(blocks, meeting):
                ours = blocks.outer_ties([blocks.examples[row] for row in rows])
                theirs = blocks.outer_ties(candidates)
                if transport is not None:
                    holders = _holders(candidates, sides, transport)
                    ours = _folded(ours, sides, transport, holders, side=0)
                    theirs = _folded(theirs, sides, transport, holders, side=1)
                cells = np.ix_(rows, columns)
                delta[cells], measured[cells] = _distances(ours, theirs)
                if sides.is_symmetry:
                    continue
                by_vertex = _profiles(blocks.ties(sides.source.host, sides.source.members))
                for row in rows:
                    near = columns[_nearest(delta[row, columns], blocks.eligible[row, columns])]
                    ties = blocks.all_ties([blocks.candidates[column] for column in near])
                    ties = ties if transport is None else _mirrored(ties, sides, transport)
                    mutual[row, near] = _mutual(blocks.examples[row], sides, by_vertex, _profiles(ties))
        return _measurement(delta, "shared partners", mutual, measured)


class PartnerTypes:
    """The partners' types, together with their categories in the chosen features. It needs one of those."""

    name = "partner types"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        every = [*blocks.examples, *blocks.candidates]
        hosts = list(dict.fromkeys(block.host for block in every))
        features = [
            name
            for name in blocks.settings.features
            if all(name in host.properties and host.properties[name].dtype.kind == "O" for host in hosts)
        ]
        typed = all(host.vertex_types for host in hosts)
        if not (typed or features) or all(block.size == block.host.n_vertices for block in blocks.examples):
            return None
        attributes = attributes_of(list(map(Subgraph.whole, hosts)), features)
        classes = _classes(attributes.categories, hosts)
        if classes[hosts[0]].shape[1] < 2:
            return None

        def by_class(ties: Ties, host: Graph) -> Ties:
            return [way @ classes[host] for way in ties]

        def outer(some: Sequence[Subgraph]) -> Ties:
            runs = (list(run) for _, run in groupby(some, key=lambda block: block.host))
            parts = [by_class(blocks.outer_ties(run), run[0].host) for run in runs]
            return [sparse.csr_array(sparse.vstack(way)) for way in zip(*parts, strict=True)]

        delta, measured = _distances(outer(blocks.examples), outer(blocks.candidates))
        mutual = np.zeros(blocks.shape)
        for alignment, rows, columns in blocks.meetings:
            if (sides := alignment.sides).is_symmetry:
                continue
            source, target = sides.source, sides.target
            by_vertex = _profiles(by_class(blocks.ties(source.host, source.members), source.host))
            for row in rows:
                near = columns[_nearest(delta[row, columns], blocks.eligible[row, columns])]
                ties = by_class(blocks.all_ties([blocks.candidates[n] for n in near]), target.host)
                mutual[row, near] = _mutual(blocks.examples[row], sides, by_vertex, _profiles(ties))
        return _measurement(delta, f"partners by {listed(attributes.names)}", mutual, measured)


def _measurement(delta: FloatArray, phrase: str, mutual: FloatArray, measured: BoolArray) -> Measurement:
    signs = {"points back": mutual}
    return Measurement(delta, phrase, signs, measured.any(axis=1), measured=measured, mutual=mutual)


def _by_transport(blocks: BlockPairs, meeting: Meeting) -> list[tuple[Transport | None, IntArray]]:
    """The meeting's examples, by the alignment that placed each, edges before positions, or by none."""
    kinds = np.full(len(meeting.rows), "", dtype=object)
    for kind in POSITIONS, CONNECTIONS:
        if kind in blocks.overlaps:
            kinds[blocks.overlaps[kind].measured[meeting.rows, meeting.columns[0]]] = kind
    found: list[tuple[Transport | None, IntArray]] = [
        (meeting.alignment.transport(kind), meeting.rows[kinds == kind]) for kind in set(kinds) - {""}
    ]
    unaligned = meeting.rows[(kinds == "") & blocks.known_by_ties[meeting.rows]]
    if len(unaligned) and meeting.alignment.sides.shares_host:
        found.append((None, unaligned))
    return found


def _holders(candidates: Sequence[Subgraph], sides: Sides, transport: Transport) -> Sparse:
    """Maps each column of `transport.fold` to the candidates that hold it, or to itself if none does."""
    nothing = sparse.csr_array((len(candidates), sides.source.size))
    held = sparse.csr_array(transport.fold(nothing, indicators(sides.target, candidates)).T)
    counts = held.sum(axis=1)
    return sparse.hstack(
        [scaled(held, inverse(counts)), sparse.diags_array(1.0 * (counts == 0))], format="csr"
    )


def _folded(ties: Ties, sides: Sides, transport: Transport, holders: Sparse, side: int) -> Ties:
    """The ties of blocks on the source (0) or target (1) `side`, in columns that the two sides share."""
    both, found = (sides.source.members, sides.target.members), []
    for way in ties:
        parts = (
            way[:, members]
            if sides.shares_host or n == side
            else sparse.csr_array((way.shape[0], len(members)))
            for n, members in enumerate(both)
        )
        found.append(transport.fold(*parts) @ holders)
    if sides.shares_host:
        # A vertex on neither side, such as one on a midline, corresponds to itself.
        neither = np.ones(sides.source.host.n_vertices, dtype=bool)
        neither[np.concatenate(both)] = False
        found += [way[:, neither] for way in ties]
    return found


def _mirrored(ties: Ties, sides: Sides, transport: Transport) -> Ties:
    """The ties that the counterparts of blocks on the target would have in the source's graph."""
    source, target, found = sides.source.members, sides.target.members, []
    for way in (each.toarray().astype(np.float32) for each in ties):
        image = way.copy() if sides.shares_host else np.zeros((len(way), sides.source.host.n_vertices))
        image[:, source] += transport.pull(way[:, target])
        if sides.shares_host:
            image[:, target] += transport.push(way[:, source])
        found.append(sparse.csr_array(image))
    return found


def _classes(categories: IntArray, hosts: Sequence[Graph]) -> dict[Graph, Sparse]:
    """For each host, (vertices, classes), where a class is one combination of categories."""
    codes = np.zeros(len(categories), dtype=np.int64)
    for column in categories.T:
        codes = np.unique(codes * (column.max() + 2) + column + 1, return_inverse=True)[1]
    classes = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    ends = np.cumsum([0, *(host.n_vertices for host in hosts)])
    return {host: classes[start:stop] for host, (start, stop) in zip(hosts, pairwise(ends), strict=True)}


def _profiles(ties: Ties) -> Sparse:
    return profiles_of_ties(sparse.hstack(ties, format="csr"))


def _distances(ours: Ties, theirs: Ties) -> tuple[FloatArray, BoolArray]:
    """The Hellinger distances, and where both blocks have a partner."""
    first, second = _profiles(ours), _profiles(theirs)
    cosines = (first @ second.T).toarray().astype(np.float64)
    tied = np.outer(np.diff(first.indptr) > 0, np.diff(second.indptr) > 0)
    return np.sqrt(np.clip(1 - cosines.round(5), 0, 1)), tied


def _nearest(delta: FloatArray, eligible: BoolArray) -> IntArray:
    return np.argsort(np.where(eligible, delta, 2), kind="stable")[:CHECKED_IN_REVERSE]


def _mutual(example: Subgraph, sides: Sides, by_vertex: Sparse, wanted: Sparse) -> FloatArray:
    """For each `wanted` profile, the example's share among as many source vertices, those most like it."""
    cosines = (by_vertex @ wanted.T.toarray()).round(5)
    own = places(example, sides.source.members) >= 0
    # Vertices that tie are taken together, whatever their order.
    nearest = cosines >= np.partition(cosines, -max(own.sum(), 1), axis=0)[-max(own.sum(), 1)]
    shares: FloatArray = nearest[own].sum(axis=0) / nearest.sum(axis=0)
    return shares
