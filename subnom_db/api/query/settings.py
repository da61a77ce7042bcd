"""Check what a query was asked with."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import msgspec

from ...model.address import Address
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.limits import MAX_SCOPES
from ...model.requests import QuerySettings, settings_of


def query_settings(
    request: type, given: Mapping[str, Any], old: QuerySettings | None = None
) -> QuerySettings:
    """The defaults, or the `old` settings, with those `given`. Each must be one that `request` takes."""
    taken = settings_of(request)
    for name in sorted(given.keys() - {each.name for each in taken}):
        raise NotFoundError.among("setting of this question called", name, (each.name for each in taken))
    if "known" in given:
        given = {**given, "known": _known_pairs(given["known"])}
    try:
        settings = msgspec.convert({**vars(old or QuerySettings()), **given}, QuerySettings)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting is wrong: {error}.") from None
    for each in taken:
        if each.bounds and isinstance(value := given.get(each.name), int):
            least, most = each.bounds
            if value < least:
                raise InputError(f"`{each.name}` must be at least {least}.")
            if most is not None and value > most:
                raise LimitError(f"`{each.name}` can be at most {most:,}.")
    if settings.induced and not settings.exact:
        settings = replace(settings, exact=True)
    if settings.candidates is not None and (settings.exact or settings.vertices or settings.fix):
        raise InputError(
            "`candidates` are ranked as they are: leave out `exact`, `induced`, `vertices` and `fix`."
        )
    if settings.induced and settings.vertices:
        raise InputError("`induced` lists sets of vertices, so it does not go with `vertices`.")
    return settings


def as_scopes(
    given: str | Address | Iterable[str | Address], parse: Callable[[str | Address], Address]
) -> list[Address]:
    scopes = list(dict.fromkeys(map(parse, [given] if isinstance(given, str | Address) else given)))
    if len(scopes) > MAX_SCOPES:
        raise LimitError(f"A query looks in at most {MAX_SCOPES:,} scopes.")
    return scopes


def _known_pairs(given: Any) -> list[tuple[str, ...]]:
    """From a table's path, a data frame, a mapping or series of partners by vertex, or pairs."""
    if isinstance(given, str | PathLike) or hasattr(given, "columns"):
        from ...loaders.small_tables import read_vertex_pairs

        return list(read_vertex_pairs(given))
    return [tuple(map(str, pair)) for pair in (given.items() if hasattr(given, "items") else given)]
