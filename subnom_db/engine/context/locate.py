"""Where aligned surroundings put an example, and how well each candidate covers that place."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ..calibration.probability import Terms
from ..fitted import NUMBERS
from ..kernels.matrices import inverse
from ..limits import COMPARED_VALUES_AT_ONCE
from .alignment import CONNECTIONS, POSITIONS, Placement, SideAlignment, trust
from .sides import Sides, Surroundings, indicators, places

# How far a vertex's score leans on its neighbours', which matters more where positions do not pin it.
_SMOOTHING = {POSITIONS: 0.25, CONNECTIONS: 0.9}


class Meeting(NamedTuple):
    """Examples and candidates whose surroundings are laid over each other."""

    alignment: SideAlignment
    rows: IntArray
    """Positions in the examples."""
    columns: IntArray
    """Positions in the candidates."""


@dataclass
class Overlap:
    """By one kind of alignment. Arrays are (examples, candidates)."""

    covered: FloatArray
    """From 0 to 1. Where an example met several surroundings, those that agree less are marked down."""
    measured: BoolArray
    way: FloatArray
    """The chance that the alignment runs the way round that points to the candidate."""
    signs: Terms
    phrase: str


def overlaps(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph], met: Iterable[Meeting]
) -> dict[str, Overlap]:
    """For each kind of alignment that applies to any example. `met` comes from `meetings`."""
    shape = len(examples), len(candidates)
    found: dict[str, Overlap] = {}
    for alignment, all_rows, columns in met:
        for rows in _batches(all_rows, alignment.sides):
            chosen, cells = [examples[row] for row in rows], np.ix_(rows, columns)
            for kind, placement in alignment.place(chosen).items():
                if kind not in found:
                    signs = {name: np.zeros(shape) for name in placement.signs}
                    unmeasured = np.zeros(shape, dtype=bool)
                    found[kind] = Overlap(
                        np.zeros(shape), unmeasured, np.ones(shape), signs, placement.phrase
                    )
                blocks = indicators(alignment.sides.target, [candidates[column] for column in columns])
                covered, way = _either_way(alignment, chosen, placement, blocks)
                found[kind].covered[cells], found[kind].way[cells] = covered, way
                found[kind].measured[cells] = placement.applies[:, None]
                for name, values in placement.signs.items():
                    found[kind].signs[name][cells] = values[:, None]
    for overlap in found.values():
        agreement = (1 + overlap.signs["ties agree"]) * overlap.measured
        overlap.covered *= agreement * inverse(agreement.max(axis=1, keepdims=True))
    return found


def locate(example: Subgraph, scope: Subgraph, settings: DeltaSettings) -> FloatArray | None:
    """How surely each of `scope.members` corresponds to a vertex of `example`, from 0 to 1.

    None where the surroundings tell little.
    """
    scores, chances, _ = locate_each([example], scope, settings)
    return scores[0] if chances[0] >= 0.5 else None


def locate_each(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings
) -> tuple[FloatArray, FloatArray, list[str]]:
    """The scores of `locate` for each example, how far to trust each row, and what they drew on."""
    around = Surroundings()
    scores, chances = np.zeros((len(examples), scope.size), dtype=np.float32), np.zeros(len(examples))
    rows_of: dict[Sides, list[int]] = {}
    for row, example in enumerate(examples):
        if (sides := around.sides(example, around.chain(scope))) is not None:
            rows_of.setdefault(sides, []).append(row)
    used = []
    for sides, all_rows in rows_of.items():
        alignment, columns = SideAlignment(sides, settings), places(sides.target, scope.members)
        for rows in _batches(all_rows, sides):
            placements = alignment.place([examples[row] for row in rows])
            for kind, share in _shares(placements).items():
                # A block hangs together, so a vertex gains from its neighbours' scores.
                image, pull = placements[kind].image, _SMOOTHING[kind]
                smooth = (image + pull * alignment.target.spread(image)) / (1 + pull)
                scores[rows] += share[:, None] * smooth[:, columns] * (columns >= 0)
                chances[rows] = np.maximum(chances[rows], _trust(kind, placements[kind]))
                used += [placements[kind].phrase] * bool((share > 0.1).any())
    return scores.clip(0, 1), chances, list(dict.fromkeys(used))


def correspondence(example: Subgraph, candidate: Subgraph, settings: DeltaSettings) -> FloatArray | None:
    """(example.size, candidate.size): the soft pairing of vertices behind the context Δ.

    None where the surroundings tell little, or do not put the example on this candidate.
    """
    around = Surroundings()
    if (sides := around.sides(example, around.enclosing(candidate))) is None:
        return None
    alignment = SideAlignment(sides, settings)
    placements = alignment.place([example])
    if not any(_trust(kind, placement)[0] >= 0.5 for kind, placement in placements.items()):
        return None
    pairing = np.zeros((example.size, candidate.size), dtype=np.float32)
    sources, targets = places(sides.source, example.members), places(sides.target, candidate.members)
    for rows in _batches(range(example.size), sides):
        singles = (sources[rows, None] == np.arange(sides.source.size)).astype(np.float32)
        for kind, share in _shares(placements).items():
            pairing[rows] += share[0] * alignment.transport(kind).push(singles)[:, targets] * (targets >= 0)
    return pairing if pairing.sum() >= 0.1 * np.sqrt(pairing.size) else None


def _trust(kind: str, placement: Placement) -> FloatArray:
    return placement.applies * trust(kind, placement.signs, NUMBERS)


def _shares(placements: dict[str, Placement]) -> dict[str, FloatArray]:
    """In proportion to the odds that each kind is right."""
    chances = {kind: _trust(kind, each) for kind, each in placements.items()}
    odds = {kind: chance / (1.001 - chance) for kind, chance in chances.items()}
    return {kind: each * inverse(sum(odds.values())) for kind, each in odds.items()}


def meetings(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph], settings: DeltaSettings
) -> list[Meeting]:
    """Which surroundings each example shares with which candidates. Nothing is aligned until it is used."""
    around = Surroundings()
    siblings: dict[tuple[Subgraph, ...], list[int]] = {}
    for column, candidate in enumerate(candidates):
        if candidate.size < candidate.host.n_vertices:
            siblings.setdefault(tuple(around.enclosing(candidate)), []).append(column)
    rows_of: dict[tuple[Sides, tuple[int, ...]], list[int]] = {}
    for row, example in enumerate(examples):
        columns_of: dict[Sides, list[int]] = {}
        for targets, columns in siblings.items():
            if (sides := around.sides(example, list(targets))) is not None:
                columns_of.setdefault(sides, []).extend(columns)
        for sides, columns in columns_of.items():
            rows_of.setdefault((sides, tuple(columns)), []).append(row)
    alignments = {sides: SideAlignment(sides, settings) for sides, _ in rows_of}
    return [
        Meeting(alignments[sides], np.array(rows), np.array(columns))
        for (sides, columns), rows in rows_of.items()
    ]


def _batches(rows: Sequence[int] | IntArray, sides: Sides) -> Iterator[IntArray]:
    step = max(1, COMPARED_VALUES_AT_ONCE // max(sides.source.size, sides.target.size))
    return (np.array(rows[start : start + step]) for start in range(0, len(rows), step))


def _either_way(
    alignment: SideAlignment, examples: Sequence[Subgraph], placement: Placement, blocks: Sparse
) -> tuple[FloatArray, FloatArray]:
    """`covered` and `way` of an `Overlap`."""
    covered = _covered(alignment, examples, placement.image, blocks)
    if placement.reverse is None:
        return covered, np.ones_like(covered)
    chance, image = placement.reverse[0][:, None], placement.reverse[1]
    reverse = _covered(alignment, examples, image, blocks) * chance / (1 - chance)
    return np.maximum(covered, reverse), np.where(reverse > covered, chance, 1 - chance)


def _covered(
    alignment: SideAlignment, examples: Sequence[Subgraph], image: FloatArray, blocks: Sparse
) -> FloatArray:
    source, target = alignment.sides.source, alignment.sides.target
    # An image that is lighter than the example has fallen partly on nothing.
    least = np.array([example.size for example in examples]) * min(1, target.size / source.size)
    # Halfway to a cosine, which forgives the blur of a small example's image.
    length = (np.maximum(image.sum(axis=1), least) * (image**2).sum(axis=1)) ** 0.25
    covered = (blocks @ image.T).T * inverse(np.outer(length, np.sqrt(blocks.sum(axis=1))))
    found: FloatArray = np.clip(covered, 0, 1)
    return found
