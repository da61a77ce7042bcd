"""Check what a query was asked with."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from os import PathLike
from typing import Any

import msgspec

from ...engine.settings import DeltaSettings
from ...model.address import Address
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.limits import MAX_HIERARCHY_DEPTH, MAX_NOMINATIONS, MAX_SCOPES
from ...model.records import QuerySettings


def query_settings(given: Mapping[str, Any]) -> QuerySettings:
    known = [field.name for field in fields(QuerySettings)]
    for name in given.keys() - known:
        raise NotFoundError.among("setting", name, known)
    if "known" in given:
        given = {**given, "known": _known_pairs(given["known"])}
    try:
        settings = msgspec.convert(given, QuerySettings)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting is wrong: {error}.") from None
    if settings.top < 1 or settings.seed < 0 or (settings.level != "all" and settings.level < 1):
        raise InputError("`top` and `level` must be at least 1, and `seed` at least 0.")
    if settings.top > MAX_NOMINATIONS:
        raise LimitError(f"A query keeps at most {MAX_NOMINATIONS:,} nominations.")
    if settings.level != "all" and settings.level > MAX_HIERARCHY_DEPTH:
        raise LimitError(f"A hierarchy has at most {MAX_HIERARCHY_DEPTH} levels.")
    if settings.vertices and (settings.delta != "default" or settings.grow or settings.exact):
        raise InputError("Vertices are ranked in a way of their own: leave out `delta`, `grow` and `exact`.")
    return settings


def delta_settings(settings: QuerySettings) -> DeltaSettings:
    return DeltaSettings(**{field.name: getattr(settings, field.name) for field in fields(DeltaSettings)})


def as_scopes(
    given: str | Address | Iterable[str | Address], parse: Callable[[str | Address], Address]
) -> list[Address]:
    scopes = list(dict.fromkeys(map(parse, [given] if isinstance(given, str | Address) else given)))
    if len(scopes) > MAX_SCOPES:
        raise LimitError(f"A query looks in at most {MAX_SCOPES:,} scopes.")
    return scopes


def _known_pairs(given: Any) -> list[tuple[str, ...]]:
    """From a table's path, a mapping, or pairs."""
    if isinstance(given, str | PathLike):
        from ...loaders.pairs import read_vertex_pairs

        return list(read_vertex_pairs(given))
    return [tuple(map(str, pair)) for pair in (given.items() if isinstance(given, Mapping) else given)]
