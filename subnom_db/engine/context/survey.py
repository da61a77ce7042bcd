"""What the surroundings say about each pair of example and candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Subgraph
from ..deltas.protocol import DeltaSettings
from .connections import MAX_ALIGNED_VERTICES
from .features import Features, chosen_features
from .frames import Frame, Framer, places
from .matrices import indicators, inverse, unit_rows
from .overlay import CONNECTIONS, POSITIONS, Overlay, Placement

MAX_ALIGNED_PAIRS = 50_000_000
"""An example is aligned with the surroundings most like its own in size, up to this many vertex pairs."""

_LEAST_PAIRS = 50_000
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
    settings: DeltaSettings,
    features: Features | None,
) -> Survey:
    shape = len(examples), len(candidates)
    found = Survey(np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(len(examples)))
    for frame, row_groups in _frames(examples, candidates).items():
        overlay = Overlay(frame, settings, features)
        for columns, all_rows in row_groups.items():
            blocks = indicators(frame.target, [candidates[column] for column in columns])
            sizes = np.array([candidates[column].size for column in columns])
            for rows in _batches(all_rows, frame):
                cells = np.ix_(rows, np.array(columns))
                chosen = [examples[row] for row in rows]
                if frame.is_symmetry:
                    found.shared_neighbours[cells] = _shared_neighbours(overlay, chosen, blocks)
                if (placement := overlay.place(chosen)) is not None:
                    _record(found, overlay, placement, rows, columns, blocks, sizes)
    # Each frame's overlap was weighted by its own trust, so that the best frame leads.
    found.overlap *= inverse(found.trust)[:, None]
    found.used = list(dict.fromkeys(found.used))
    return found


def locate(example: Subgraph, scope: Subgraph, settings: DeltaSettings) -> FloatArray | None:
    """How surely each of `scope.members` corresponds to a vertex of `example`, from 0 to 1.

    None where the surroundings tell little.
    """
    scores, trust, _ = locate_each([example], scope, settings)
    return scores[0] if trust[0] >= 0.5 else None


def locate_each(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings
) -> tuple[FloatArray, FloatArray, list[str]]:
    """The scores of `locate` for each example, how far to trust each row, and what they drew on."""
    framer = Framer()
    features = chosen_features(settings, [*examples, scope])
    scores, trust = np.zeros((len(examples), scope.size), dtype=np.float32), np.zeros(len(examples))
    rows_of: dict[Frame, list[int]] = {}
    for row, example in enumerate(examples):
        if (frame := framer.frame(example, framer.chain(scope))) is not None:
            rows_of.setdefault(frame, []).append(row)
    used = []
    for frame, all_rows in rows_of.items():
        overlay = Overlay(frame, settings, features)
        columns = places(frame.target, scope.members)
        for rows in _batches(all_rows, frame):
            if (placement := overlay.place([examples[row] for row in rows])) is not None:
                scores[rows] = _smoothed(overlay, placement)[:, columns] * (columns >= 0)
                trust[rows] = placement.trust
                used += _phrases(overlay, placement)
    return scores, trust, list(dict.fromkeys(used))


def correspondence(example: Subgraph, candidate: Subgraph, settings: DeltaSettings) -> FloatArray | None:
    """(example.size, candidate.size): the soft pairing of vertices behind the context Δ.

    None where the surroundings tell little, or do not put the example on this candidate.
    """
    framer = Framer()
    frame = framer.frame(example, framer.surroundings(candidate))
    if frame is None:
        return None
    overlay = Overlay(frame, settings, chosen_features(settings, [example, candidate]))
    placement = overlay.place([example])
    if placement is None or placement.trust[0] < 0.5:
        return None
    pairing = np.zeros((example.size, candidate.size), dtype=np.float32)
    sources, targets = places(frame.source, example.members), places(frame.target, candidate.members)
    for rows in _batches(range(example.size), frame):
        singles = (sources[rows, None] == np.arange(frame.source.size)).astype(np.float32)
        for kind, share in placement.shares.items():
            pairing[rows] += share[0] * overlay.transport(kind).push(singles)[:, targets] * (targets >= 0)
    return pairing if pairing.sum() >= 0.1 * np.sqrt(pairing.size) else None


def _frames(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph]
) -> dict[Frame, dict[tuple[int, ...], list[int]]]:
    """For each frame, the examples that meet each group of candidates in it."""
    framer = Framer()
    siblings: dict[tuple[Subgraph, ...], list[int]] = {}
    for column, candidate in enumerate(candidates):
        if candidate.size < candidate.host.n_vertices:
            siblings.setdefault(tuple(framer.surroundings(candidate)), []).append(column)
    found: dict[Frame, dict[tuple[int, ...], list[int]]] = {}
    for row, example in enumerate(examples):
        columns_of: dict[Frame, list[int]] = {}
        for targets, columns in siblings.items():
            if (frame := framer.frame(example, list(targets))) is not None:
                columns_of.setdefault(frame, []).extend(columns)
        for frame in _affordable(list(columns_of)):
            found.setdefault(frame, {}).setdefault(tuple(columns_of[frame]), []).append(row)
    return found


def _affordable(frames: list[Frame]) -> list[Frame]:
    sizes = np.array([(frame.source.size, frame.target.size) for frame in frames]).reshape(-1, 2)
    pairs = np.minimum(sizes, MAX_ALIGNED_VERTICES).prod(axis=1) + _LEAST_PAIRS
    # Frames that tie are kept or left out together, whatever their order.
    _, group = np.unique(np.abs(np.log(sizes[:, 0] / sizes[:, 1])), return_inverse=True)
    return list(compress(frames, np.cumsum(np.bincount(group, pairs))[group] <= MAX_ALIGNED_PAIRS))


def _batches(rows: Sequence[int], frame: Frame) -> Iterator[IntArray]:
    step = max(1, _VALUES_AT_ONCE // max(frame.source.size, frame.target.size))
    return (np.array(rows[start : start + step]) for start in range(0, len(rows), step))


def _record(
    found: Survey,
    overlay: Overlay,
    placement: Placement,
    rows: IntArray,
    columns: Sequence[int],
    blocks: Sparse,
    sizes: IntArray,
) -> None:
    cells = np.ix_(rows, np.array(columns))
    # An image that is lighter than the example has fallen partly on nothing.
    least = placement.sets.sum(axis=1) * min(1, overlay.frame.target.size / overlay.frame.source.size)
    for kind, image in placement.images.items():
        mass = np.maximum(image.sum(axis=1), least)
        # Halfway to a cosine, which forgives the blur of a small example's image.
        length = (mass * (image**2).sum(axis=1)) ** 0.25
        covered = (blocks @ image.T).T * inverse(np.outer(length, np.sqrt(sizes)))
        around = unit_rows(overlay.target.spread(overlay.target.spread(image)))
        nearby = (blocks @ around.T).T * inverse(np.sqrt(sizes))
        overlap = np.clip(covered + _NEARBY_SHARE * nearby * (1 - covered), 0, 1)
        share = placement.shares[kind][:, None]
        if (share * placement.trust[:, None]).any():
            found.overlap_by_kind.setdefault(kind, np.zeros_like(found.overlap))[cells] = overlap
        found.overlap[cells] += placement.trust[:, None] * share * overlap
        if kind == POSITIONS:
            found.by_position[cells] = share
    found.trust[rows] = np.maximum(found.trust[rows], placement.trust)
    found.used += _phrases(overlay, placement)


def _smoothed(overlay: Overlay, placement: Placement) -> FloatArray:
    """A block hangs together, so a vertex gains from its neighbours' scores."""
    found = np.zeros((len(placement.sets), overlay.frame.target.size))
    for kind, image in placement.images.items():
        smooth = (image + _SMOOTHING[kind] * overlay.target.spread(image)) / (1 + _SMOOTHING[kind])
        found += placement.shares[kind][:, None] * smooth
    return np.clip(found, 0, 1)


def _shared_neighbours(overlay: Overlay, examples: Sequence[Subgraph], blocks: Sparse) -> FloatArray:
    """The cosine between the edges that leave two blocks, less what degrees and chance would give."""
    wiring = overlay.source
    sets = indicators(overlay.frame.source, examples).toarray()
    ours = unit_rows(wiring.attachment(sets))
    reach = blocks @ wiring.links
    theirs = unit_rows(reach - reach.multiply(blocks))
    chance = 3 / np.sqrt(overlay.frame.source.size)
    cosine = (theirs @ ours.T).T
    # A block that overlaps the example has its neighbours without being like it.
    apart = (blocks @ sets.T).T == 0
    found: FloatArray = np.clip(cosine - chance, 0, 1) * apart
    return found


def _phrases(overlay: Overlay, placement: Placement) -> list[str]:
    found = []
    for kind, share in placement.shares.items():
        if not (share * placement.trust > 0.05).any():
            continue
        if kind == POSITIONS and overlay.registration is not None:
            found.append("mirrored coordinates" if overlay.registration.mirrored else "coordinates")
        if kind == CONNECTIONS:
            found.append(
                "a symmetry of the surroundings" if overlay.frame.is_symmetry else "aligned surroundings"
            )
            found += ["the edges between them"] * overlay.frame.is_crossed
    return found
