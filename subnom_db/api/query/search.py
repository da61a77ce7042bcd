"""The steps that nominating shares between stored graphs and graphs in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import msgspec

from ...engine.deltas.protocol import DeltaSettings
from ...model.arrays import IntArray
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.graph import Subgraph
from ...model.hierarchy import Hierarchy
from ...model.limits import MAX_HIERARCHY_DEPTH, MAX_NOMINATIONS
from ...model.records import QuerySettings


def query_settings(given: Mapping[str, Any]) -> QuerySettings:
    known = [field.name for field in fields(QuerySettings)]
    for name in given.keys() - known:
        raise NotFoundError.among("setting", name, known)
    try:
        settings = msgspec.convert(given, QuerySettings)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting is wrong: {error}.") from None
    if settings.top < 1 or settings.seed < 0 or (settings.level != "all" and settings.level < 1):
        raise InputError("top and level must be at least 1, and seed at least 0.")
    if settings.top > MAX_NOMINATIONS:
        raise LimitError(f"A query keeps at most {MAX_NOMINATIONS:,} nominations.")
    if settings.level != "all" and settings.level > MAX_HIERARCHY_DEPTH:
        raise LimitError(f"A hierarchy has at most {MAX_HIERARCHY_DEPTH} levels.")
    if settings.vertices and (settings.delta != "default" or settings.grow):
        raise InputError("Vertices are ranked in a way of their own: leave out --delta and --grow.")
    return settings


def delta_settings(settings: QuerySettings) -> DeltaSettings:
    return DeltaSettings(settings.seed, settings.features, settings.use_coordinates)


def grow_hierarchy(
    examples: Sequence[Subgraph], scope: Subgraph, seeds: Sequence[IntArray], settings: QuerySettings
) -> Hierarchy:
    """Candidates fitted to the examples, starting from `seeds` or else from an estimated partition."""
    from ...engine.grow.propose import propose_candidates
    from ...engine.partition.estimate import estimate_hierarchy

    if not seeds:
        estimated = estimate_hierarchy(scope, seed=settings.seed)
        seeds = [members for path, members in estimated.blocks.items() if path]
    grown = propose_candidates(examples, scope, delta_settings(settings), seeds)
    return Hierarchy({(): scope.members} | {(str(number),): m for number, m in enumerate(grown, start=1)})
