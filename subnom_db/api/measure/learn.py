"""Learn a Δ from pairs that are known to match, and list or remove what is saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from ...engine.deltas.registry import LEARNED_KIND, delta_summaries, is_delta
from ...model.address import Address
from ...model.errors import ConflictError, InputError, LimitError
from ...model.requests import DeltaSettings
from ...model.text import counted
from ...store.connection import Store
from ...store.models import ModelRecord, check_model_name, delete_model, list_models, save_model
from ...store.removal import check_model_unused
from ..sources.graph import saved_models
from ..sources.stored import StoredSources, again_if_replaced

if TYPE_CHECKING:
    from ...engine.deltas.learning import Learning, Lesson

Pairs = Iterable[tuple[str | Address, str | Address]] | str | PathLike[str]

MAX_PAIRS = 5_000
RIVALS = 200
"""A match competes with at most this many of the blocks beside it, drawn at random."""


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
    """Fit a Δ from blocks that are known to match, and save it.

    The blocks beside a match are taken not to match, unless a pair says that they do.

    Parameters
    ----------
    name
        What queries will give as their `delta`.
    pairs
        The addresses of an example and of its match, or a table with the columns `example` and `match`.
    features
        Vertex properties to compare.
    use_coordinates
        Whether to use coordinates where present.
    seed
        Fixes whatever is random.
    replace
        Replace a saved model of that name.

    Returns
    -------
    Learning
        The model, with the weight of each kind of evidence, and how well it did.

    Examples
    --------
    >>> pairs = [(f"demo-brain:left/region_0{n}", f"demo-brain:right/region_0{n}") for n in range(1, 7)]
    >>> learning = db.learn("mirrors", pairs, replace=True)
    >>> learning.examples
    6
    """
    if is_delta(name):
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
    from ...loaders.small_tables import lacking, read_table

    table = read_table(path, {"example": (), "match": ()})
    if not {"example", "match"} <= set(table.columns):
        raise lacking(table, "example and match")
    pairs = list(zip(table.text("example"), table.text("match"), strict=True))
    for number, pair in enumerate(pairs, start=1):
        if not all(pair):
            raise InputError(f"Pair {number} of {table.origin} needs both an example and a match.")
    return pairs


def deltas(store: Store, graph_kind: str | None = None) -> list[DeltaRecord]:
    """Every name that a query's `delta` can be.

    Parameters
    ----------
    graph_kind
        "graph" or "reddit", for only those that apply to it.

    Returns
    -------
    list of DeltaRecord
        Each with its `name` and a `summary`.

    Examples
    --------
    >>> "default" in [each.name for each in db.deltas()]
    True
    """
    return [DeltaRecord(*each) for each in delta_summaries(graph_kind, saved_models(store)).items()]


def models(store: Store) -> list[ModelRecord]:
    """The saved models: learned Δs and trained networks.

    Returns
    -------
    list of ModelRecord
        Each with its `name`, `kind` and `summary`.

    Examples
    --------
    >>> pairs = [(f"demo-brain:left/region_0{n}", f"demo-brain:right/region_0{n}") for n in range(1, 7)]
    >>> learning = db.learn("mirrors", pairs, replace=True)
    >>> "mirrors" in [each.name for each in db.models()]
    True
    """
    return list_models(store)


def remove_model(store: Store, name: str) -> None:
    """Remove a saved model. Queries that used it keep their rankings, and can no longer be rerun.

    Parameters
    ----------
    name
        The model's name.

    Examples
    --------
    >>> pairs = [(f"demo-brain:left/region_0{n}", f"demo-brain:right/region_0{n}") for n in range(1, 7)]
    >>> learning = db.learn("mirrors", pairs, replace=True)
    >>> db.remove_model("mirrors")
    >>> "mirrors" in [each.name for each in db.models()]
    False
    """
    check_model_unused(store, name)
    delete_model(store, name)


@again_if_replaced
def _lessons(store: Store, pairs: list[tuple[Address, Address]], seed: int) -> list["Lesson"]:
    """One lesson for each block that holds matches."""
    from ...engine.deltas.learning import Lesson

    sources = StoredSources(store)
    by_parent: dict[Address, set[tuple[Address, Address]]] = {}
    for example, match in pairs:
        if not match.path or match == example:
            raise InputError(
                f"A match must be a block other than its example; {example} is paired with {match}."
            )
        sources[match.graph].has_blocks(match)
        by_parent.setdefault(match.at(match.path[:-1]), set()).add((example, match))
    lessons = []
    for parent, known in by_parent.items():
        source = sources[parent.graph]
        examples = sorted({example for example, _ in known}, key=str)
        paths = sorted({match.path for _, match in known})
        rivals = sorted(set(source.level(parent, len(parent.path) + 1).paths()) - set(paths))
        paths += [rivals[index] for index in np.random.default_rng(seed).permutation(len(rivals))[:RIVALS]]
        matches = np.array([[(example, parent.at(path)) in known for path in paths] for example in examples])
        blocks = [sources[example.graph].block(example) for example in examples]
        lessons.append(Lesson(blocks, source.blocks(parent.hierarchy, paths), matches))
    sources.confirm()
    return lessons
