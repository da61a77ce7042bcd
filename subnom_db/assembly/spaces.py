"""Id spaces: user 1 and item 1 are two vertices.

While a graph is put together, an id carries its space in front. It keeps it only if two spaces share an id.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ..model.arrays import object_array
from ..model.errors import InputError
from ..model.graph import Graph
from ..model.reading import Reading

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
    return bare if written or bare.is_unique().all() else _prefixed(ids)


def _prefixed(ids: pl.Series) -> pl.Series:
    return ids.str.strip_prefix(_MARK).str.replace(_MARK, "/")


def with_ids_of(old: Graph, reading: Reading) -> Reading:
    """The reading with the ids that its vertices have in `old`, an earlier reading of the same source.

    Whether ids get their kind in front depends on all the other ids. So one new item with the number of a
    user would otherwise rename every vertex. Here the user keeps `7`, and the item becomes `item/7`.
    """
    if reading.spaced_ids is None:
        return reading
    new, spaced, known = reading.graph, pl.Series(reading.spaced_ids.tolist()), old.position_of
    written, prefixed = final_ids(spaced, written=True).to_list(), _prefixed(spaced).to_list()
    ids = [name if name in known else None for name in prefixed]
    unnamed = [vertex for vertex, name in enumerate(ids) if name is None]
    # A new vertex is named as the old ones are: with its kind only if they all have theirs.
    if not any(ids) or any(written[vertex] in known for vertex in unnamed):
        roles, old_roles, taken = _roles(new), _roles(old), set(ids)

        def differences(vertex: int) -> int:
            before = known.get(written[vertex])
            return (
                0
                if before is None
                else sum(a != b for a, b in zip(roles[vertex], old_roles[before], strict=True))
            )

        for vertex in sorted(unnamed, key=differences):
            if written[vertex] not in taken:
                taken.add(written[vertex])
                ids[vertex] = written[vertex]
    final = [name or fallback for name, fallback in zip(ids, prefixed, strict=True)]
    return replace(reading, graph=replace(new, ids=object_array(final)))


def _roles(graph: Graph) -> list[tuple[str, bool]]:
    """What tells one kind from another: each vertex's type, and whether an edge starts at it."""
    starts = np.bincount(graph.sources, minlength=graph.n_vertices) > 0
    types = graph.vertex_types
    return [(types.name(vertex) if types else "", bool(start)) for vertex, start in enumerate(starts)]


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
