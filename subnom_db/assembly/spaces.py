"""Id spaces: user 1 and item 1 are two vertices.

While a graph is put together, an id carries its space in front. It keeps it only if two spaces share an id.
"""

import polars as pl

from ..model.errors import InputError

_MARK = "\x1f"


def in_space(ids: pl.Series, space: str) -> pl.Series:
    return space + _MARK + ids.cast(pl.String)


def has_space(ids: pl.Series) -> pl.Series:
    return ids.str.contains(_MARK, literal=True)


def space_of(ids: pl.Series) -> pl.Series:
    """Null for an id that has none."""
    return ids.str.extract(f"^([^{_MARK}]+){_MARK}")


def final_ids(ids: pl.Series, *, written: bool = False) -> pl.Series:
    """Distinct ids as the graph will have them: as `written`, or else as `user/1` and `item/1`."""
    bare = ids.str.replace(f"^[^{_MARK}]*{_MARK}", "")
    return bare if written or bare.is_unique().all() else ids.str.strip_prefix(_MARK).str.replace(_MARK, "/")


def with_spaces_of(known: pl.Series, ids: pl.Series, origin: str) -> pl.Series:
    """The `ids` of a table that names no space, each in the space that has it among the `known`."""
    written = final_ids(known, written=True)
    if written.is_unique().all():
        return ids.replace(written, known)
    if (unclear := ids.is_in(written.filter(written.is_duplicated()).implode())).any():
        vertex = ids.filter(unclear)[0]
        first, second = final_ids(known).filter(written == vertex)[:2]
        raise InputError(
            f"{origin}: the id {vertex!r} could be {first!r} or {second!r}. Write it so, or name its kind "
            "in the heading, as in :ID(user) and :START_ID(user)."
        )
    once = written.is_unique()
    return ids.replace(final_ids(known), known).replace(written.filter(once), known.filter(once))
