"""Measure nominations on stored graphs whose matching blocks are known."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ...engine.evaluate.results import Evaluation
from ...engine.evaluate.settings import EvaluationSettings
from ...engine.evaluate.tasks import paired_task
from ...engine.evaluate.trials import evaluate_task, pooled
from ...model.address import Address, natural_order
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...store.connection import Store
from ..sources.source import Source
from ..sources.stored import StoredSources, again_if_replaced
from .learn import read_pairs

Addresses = str | Address | Sequence[str | Address]


def evaluate(
    store: Store,
    parents: Addresses,
    scopes: Addresses,
    *,
    pairs: Iterable[tuple[str, str]] | str | PathLike[str] | None = None,
    min_size: int = 1,
    **settings: Any,
) -> Evaluation:
    """Take each block under a parent as the example, and look for its match in the scope. Nothing is stored.

    A match has the example's name or, given `pairs` (or a table of them), a name paired with it. Several
    parents and as many scopes, such as one of each for each scan, are pooled. See `EvaluationSettings`.
    """
    chosen = EvaluationSettings(**settings)
    firsts, seconds = _addresses(parents), _addresses(scopes)
    if not firsts or len(firsts) != len(seconds):
        raise InputError("Give one scope for each parent of examples.")
    known = read_pairs(Path(pairs)) if isinstance(pairs, str | PathLike) else pairs
    listed = None if known is None else list(known)
    return pooled(
        _evaluate_one(store, parent, scope, listed, min_size, chosen)
        for parent, scope in zip(firsts, seconds, strict=True)
    )


@again_if_replaced
def _evaluate_one(
    store: Store,
    parent: Address,
    scope: Address,
    pairs: list[tuple[str, str]] | None,
    min_size: int,
    settings: EvaluationSettings,
) -> Evaluation:
    sources = StoredSources(store)
    source = sources[scope.graph]
    examples, blocks = _blocks_under(sources[parent.graph], parent), _blocks_under(source, scope)
    if pairs is not None:
        pairs = [(_name_under(parent, example), _name_under(scope, match)) for example, match in pairs]
    task = paired_task(examples, source.block(scope), blocks, pairs, min_size)
    sources.confirm()
    return evaluate_task(task, settings, source.delta)


def _addresses(given: Addresses) -> list[Address]:
    return [Address.parse(one) for one in ([given] if isinstance(given, str | Address) else given)]


def _blocks_under(source: Source, parent: Address) -> list[Subgraph]:
    if not source.has_blocks(parent):
        raise InputError(f"{parent} has no blocks under it, so there is no truth to measure against.")
    paths = sorted(source.level(parent, len(parent.path) + 1).paths(), key=natural_order)
    return source.blocks(parent.hierarchy, paths)


def _name_under(parent: Address, text: str) -> str:
    """The name of a block that was written by name or by address."""
    prefix = str(parent.at((*parent.path, "")))
    return Address.parse(text).path[-1] if text.startswith(prefix) and text != prefix else text
