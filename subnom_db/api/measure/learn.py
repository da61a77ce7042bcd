"""Learn a Δ from pairs that are known to match, and list or remove what is saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.deltas.protocol import Delta, DeltaSettings
from ...engine.deltas.registry import REDDIT_ONLY, delta_names, delta_summary, is_delta
from ...model.address import Address
from ...model.errors import ConflictError, InputError, LimitError, NotFoundError
from ...model.text import counted
from ...store.blocks import read_children
from ...store.connection import Store
from ...store.models import ModelRecord, check_model_name, delete_model, list_models, read_model, save_model
from ..loading.plugins import loader
from ..sources.stored import Sources, again_if_replaced

if TYPE_CHECKING:
    from ...engine.deltas.learning import Learning, Lesson

Pairs = Iterable[tuple[str | Address, str | Address]] | str | PathLike[str]

LEARNED_KIND = "learned Δ"
MAX_PAIRS = 5_000
RIVALS = 200
"""A match competes with at most this many of the blocks beside it, drawn at random."""

_HEADINGS = ("example", "match")


@dataclass(frozen=True)
class DeltaRecord:
    name: str
    summary: str


def learn(
    store: Store,
    name: str,
    pairs: Pairs,
    *,
    features: Iterable[str] = (),
    use_coordinates: bool = True,
    seed: int = 0,
    replace: bool = False,
) -> "Learning":
    """Fit a Δ and save it as `name`. `pairs` are addresses of an example and its match, or a table of them.

    The blocks beside a match are taken not to match, unless a pair says that they do.
    """
    if is_delta(name) or name in REDDIT_ONLY:
        raise ConflictError(f"There is a Δ called {name!r} already. Choose another name.")
    listed = read_pairs(pairs) if isinstance(pairs, str | PathLike) else pairs
    known = [(Address.parse(example), Address.parse(match)) for example, match in listed]
    if len(known) > MAX_PAIRS:
        raise LimitError(f"A Δ is learned from at most {MAX_PAIRS:,} pairs.")
    check_model_name(store, name, LEARNED_KIND, replace=replace)
    from ...engine.deltas.learning import learn_delta

    learning = learn_delta(
        _lessons(store, known, seed), DeltaSettings(seed, tuple(features), use_coordinates)
    )
    weights = ", ".join(f"{kind} {weight:.0%}" for kind, weight in learning.model.weights.items())
    summary = f"Learned from {counted(learning.examples, 'example')}: {weights}"
    save_model(store, name, LEARNED_KIND, learning.model.to_bytes(), summary=summary, replace=replace)
    return learning


def read_pairs(path: str | PathLike[str]) -> list[tuple[str, str]]:
    """The columns `example` and `match` of a table."""
    table = loader("table")(Path(path), _HEADINGS)
    named = {column.strip().casefold(): column for column in table.columns}
    if not named.keys() >= set(_HEADINGS):
        raise InputError(f"{table.origin} needs the columns example and match; it has {', '.join(named)}.")
    pairs = list(zip(*(table.text(named[heading]) for heading in _HEADINGS), strict=True))
    for number, pair in enumerate(pairs, start=1):
        if not all(pair):
            raise InputError(f"Pair {number} of {table.origin} needs both an example and a match.")
    return pairs


def saved_delta(store: Store, name: str, settings: DeltaSettings) -> Delta[Any]:
    """The Δ that was learned as `name`."""
    from ...engine.deltas.learned import LearnedDelta, LearnedModel

    try:
        data = read_model(store, name, LEARNED_KIND)
    except NotFoundError:
        known = [*delta_names(aliases=True), *(model.name for model in list_models(store, LEARNED_KIND))]
        raise NotFoundError.among("Δ", name, known, "`subnom deltas` lists them.") from None
    return LearnedDelta(LearnedModel.from_bytes(data), settings)


def deltas(store: Store) -> list[DeltaRecord]:
    """Every name that a query's `delta` can be."""
    found = [DeltaRecord(name, delta_summary(name)) for name in delta_names()]
    found += [DeltaRecord(name, summary) for name, summary in REDDIT_ONLY.items()]
    return found + [DeltaRecord(model.name, model.summary or model.kind) for model in list_models(store)]


def models(store: Store) -> list[ModelRecord]:
    return list_models(store)


def remove_model(store: Store, name: str) -> None:
    """Queries that used the model keep their rankings, and can no longer be rerun."""
    delete_model(store, name)


@again_if_replaced
def _lessons(store: Store, pairs: list[tuple[Address, Address]], seed: int) -> list["Lesson"]:
    """One lesson for each block that holds matches."""
    from ...engine.deltas.learning import Lesson

    sources = Sources(store)
    by_parent: dict[Address, set[tuple[Address, Address]]] = {}
    for example, match in pairs:
        if not match.path or match == example:
            raise InputError(
                f"A match must be a block other than its example; {example} is paired with {match}."
            )
        sources[match.graph].row(match)
        by_parent.setdefault(match.at(match.path[:-1]), set()).add((example, match))
    lessons = []
    for parent, known in by_parent.items():
        source = sources[parent.graph]
        examples = sorted({example for example, _ in known}, key=str)
        paths = sorted({match.path for _, match in known})
        rivals = sorted({row.path for row in read_children(store, [source.row(parent)])} - set(paths))
        paths += [rivals[index] for index in np.random.default_rng(seed).permutation(len(rivals))[:RIVALS]]
        matches = np.array([[(example, parent.at(path)) in known for path in paths] for example in examples])
        blocks = [sources[example.graph].block(example) for example in examples]
        lessons.append(Lesson(blocks, source.blocks(parent.hierarchy, paths), matches))
    for source in sources.values():
        source.confirm()
    return lessons
