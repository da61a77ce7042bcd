"""What the surroundings say about each pair of example and candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Subgraph
from .alignment import CONNECTIONS, POSITIONS, Placement, SideAlignment
from .features import Features, chosen_features
from .matrices import indicators, inverse, places, unit_rows
from .settings import Settings
from .sides import Sides, Surroundings

_VALUES_AT_ONCE = 4_000_000
# Lying next to the example's image counts this much, which orders the candidates that miss it.
_NEARBY_SHARE = 0.1
_SMOOTHING = {POSITIONS: 0.25, CONNECTIONS: 0.9}


@dataclass
class Survey:
    """Arrays are (examples, candidates), except `trust`."""

    overlap: FloatArray
    """How well the candidate covers the place where the example lands, from 0 to 1."""
    by_position: FloatArray
    """The weight of positions in `overlap`."""
    shared_neighbours: FloatArray
    """Within the same surroundings: how far the two are attached to the same vertices, from 0 to 1."""
    trust: FloatArray
    """For each example, how much `overlap` can tell, from 0 to 1."""
    overlap_by_kind: dict[str, FloatArray] = field(default_factory=dict)
    used: list[str] = field(default_factory=list)


def survey(
    examples: Sequence[Subgraph],
    candidates: Sequence[Subgraph],
    settings: Settings,
    features: Features | None,
) -> Survey:
    shape = len(examples), len(candidates)
    found = Survey(np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(len(examples)))
    for sides, row_groups in _frames(examples, candidates).items():
        alignment = SideAlignment(sides, settings, features)
        for columns, all_rows in row_groups.items():
            blocks = indicators(sides.target, [candidates[column] for column in columns])
            sizes = np.array([candidates[column].size for column in columns])
            for rows in _batches(all_rows, sides):
                cells = np.ix_(rows, np.array(columns))
                chosen = [examples[row] for row in rows]
                if sides.is_symmetry and sides.source.size <= 1_800:
                    found.shared_neighbours[cells] = _shared_neighbours(alignment, chosen, blocks)
                if (placement := alignment.place(chosen)) is not None:
                    _record(found, alignment, placement, rows, columns, blocks, sizes)
    # Each overlap was weighted by the trust in its alignment, so that the best one leads.
    found.overlap *= inverse(found.trust)[:, None]
    found.used = list(dict.fromkeys(found.used))
    return found


def locate(example: Subgraph, scope: Subgraph, settings: Settings) -> FloatArray | None:
    """How surely each of `scope.members` corresponds to a vertex of `example`, from 0 to 1.

    None where the surroundings tell little.
    """
    scores, trust, _ = locate_each([example], scope, settings)
    return scores[0] if trust[0] >= 0.5 else None


def locate_each(
    examples: Sequence[Subgraph], scope: Subgraph, settings: Settings
) -> tuple[FloatArray, FloatArray, list[str]]:
    """The scores of `locate` for each example, how far to trust each row, and what they drew on."""
    around = Surroundings()
    features = chosen_features(settings, [*examples, scope])
    scores, trust = np.zeros((len(examples), scope.size), dtype=np.float32), np.zeros(len(examples))
    rows_of: dict[Sides, list[int]] = {}
    for row, example in enumerate(examples):
        if (sides := around.sides(example, around.chain(scope))) is not None:
            rows_of.setdefault(sides, []).append(row)
    used = []
    for sides, all_rows in rows_of.items():
        alignment = SideAlignment(sides, settings, features)
        columns = places(sides.target, scope.members)
        for rows in _batches(all_rows, sides):
            if (placement := alignment.place([examples[row] for row in rows])) is not None:
                scores[rows] = _smoothed(alignment, placement)[:, columns] * (columns >= 0)
                trust[rows] = placement.trust
                used += _phrases(alignment, placement)
    return scores, trust, list(dict.fromkeys(used))


def correspondence(example: Subgraph, candidate: Subgraph, settings: Settings) -> FloatArray | None:
    """(example.size, candidate.size): the soft pairing of vertices behind the context Δ.

    None where the surroundings tell little, or do not put the example on this candidate.
    """
    around = Surroundings()
    sides = around.sides(example, around.enclosing(candidate))
    if sides is None:
        return None
    alignment = SideAlignment(sides, settings, chosen_features(settings, [example, candidate]))
    placement = alignment.place([example])
    if placement is None or placement.trust[0] < 0.5:
        return None
    pairing = np.zeros((example.size, candidate.size), dtype=np.float32)
    sources, targets = places(sides.source, example.members), places(sides.target, candidate.members)
    for rows in _batches(range(example.size), sides):
        singles = (sources[rows, None] == np.arange(sides.source.size)).astype(np.float32)
        for kind, share in placement.shares.items():
            pairing[rows] += share[0] * alignment.transport(kind).push(singles)[:, targets] * (targets >= 0)
    return pairing if pairing.sum() >= 0.1 * np.sqrt(pairing.size) else None


def _frames(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph]
) -> dict[Sides, dict[tuple[int, ...], list[int]]]:
    """For each pair of sides, the examples that meet each group of candidates in it."""
    around = Surroundings()
    siblings: dict[tuple[Subgraph, ...], list[int]] = {}
    for column, candidate in enumerate(candidates):
        if candidate.size < candidate.host.n_vertices:
            siblings.setdefault(tuple(around.enclosing(candidate)), []).append(column)
    found: dict[Sides, dict[tuple[int, ...], list[int]]] = {}
    for row, example in enumerate(examples):
        columns_of: dict[Sides, list[int]] = {}
        for targets, columns in siblings.items():
            if (sides := around.sides(example, list(targets))) is not None:
                columns_of.setdefault(sides, []).extend(columns)
        for sides in columns_of:
            found.setdefault(sides, {}).setdefault(tuple(columns_of[sides]), []).append(row)
    return found


def _batches(rows: Sequence[int], sides: Sides) -> Iterator[IntArray]:
    step = max(1, _VALUES_AT_ONCE // max(sides.source.size, sides.target.size))
    return (np.array(rows[start : start + step]) for start in range(0, len(rows), step))


def _record(
    found: Survey,
    alignment: SideAlignment,
    placement: Placement,
    rows: IntArray,
    columns: Sequence[int],
    blocks: Sparse,
    sizes: IntArray,
) -> None:
    cells = np.ix_(rows, np.array(columns))
    # An image that is lighter than the example has fallen partly on nothing.
    least = placement.sets.sum(axis=1) * min(1, alignment.sides.target.size / alignment.sides.source.size)
    for kind, image in placement.images.items():
        mass = np.maximum(image.sum(axis=1), least)
        # Halfway to a cosine, which forgives the blur of a small example's image.
        length = (mass * (image**2).sum(axis=1)) ** 0.25
        covered = (blocks @ image.T).T * inverse(np.outer(length, np.sqrt(sizes)))
        around = unit_rows(alignment.target.spread(alignment.target.spread(image)))
        nearby = (blocks @ around.T).T * inverse(np.sqrt(sizes))
        overlap = np.clip(covered + _NEARBY_SHARE * nearby * (1 - covered), 0, 1)
        share = placement.shares[kind][:, None]
        if (share * placement.trust[:, None]).any():
            found.overlap_by_kind.setdefault(kind, np.zeros_like(found.overlap))[cells] = overlap
        found.overlap[cells] += placement.trust[:, None] * share * overlap
        if kind == POSITIONS:
            found.by_position[cells] = share
    found.trust[rows] = np.maximum(found.trust[rows], placement.trust)
    found.used += _phrases(alignment, placement)


def _smoothed(alignment: SideAlignment, placement: Placement) -> FloatArray:
    """A block hangs together, so a vertex gains from its neighbours' scores."""
    found = np.zeros((len(placement.sets), alignment.sides.target.size))
    for kind, image in placement.images.items():
        smooth = (image + _SMOOTHING[kind] * alignment.target.spread(image)) / (1 + _SMOOTHING[kind])
        found += placement.shares[kind][:, None] * smooth
    return np.clip(found, 0, 1)


def _shared_neighbours(alignment: SideAlignment, examples: Sequence[Subgraph], blocks: Sparse) -> FloatArray:
    """The cosine between the edges that leave two blocks, less what degrees and chance would give."""
    wiring = alignment.source
    sets = indicators(alignment.sides.source, examples).toarray()
    ours = unit_rows(wiring.attachment(sets))
    reach = blocks @ wiring.links
    theirs = unit_rows(reach - reach.multiply(blocks))
    chance = 3 / np.sqrt(alignment.sides.source.size)
    cosine = (theirs @ ours.T).T
    # A block that overlaps the example has its neighbours without being like it.
    apart = (blocks @ sets.T).T == 0
    found: FloatArray = np.clip(cosine - chance, 0, 1) * apart
    return found


def _phrases(alignment: SideAlignment, placement: Placement) -> list[str]:
    found = []
    for kind, share in placement.shares.items():
        if not (share * placement.trust > 0.05).any():
            continue
        if kind == POSITIONS and alignment.registration is not None:
            found.append("mirrored coordinates" if alignment.registration.mirrored else "coordinates")
        if kind == CONNECTIONS:
            found.append(
                "a symmetry of the surroundings" if alignment.sides.is_symmetry else "aligned surroundings"
            )
            found += ["the edges between them"] * alignment.sides.is_crossed
    return found
