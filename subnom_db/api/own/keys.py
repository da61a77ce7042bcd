"""Tell the user's nodes apart over time, although Neo4j gives a deleted node's element id to a new one.

A node is known by its key. One with no key is known by its element id, as long as it still looks more like
the node that had that id than not: see `recognise`.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from ...model.arrays import BoolArray, Column, IntArray, object_array
from ...model.graph import Graph
from ...model.limits import MAX_NAME_LENGTH
from ...model.origin import ELEMENT_ID, NODE_KEY, CypherOrigin, Key
from ...store.snapshot import Entities

# Deleting a node deletes its relationships, so having none of its old neighbours counts as much as this many
# changed properties. A namesake shares one property, and is therefore not taken for the node.
_ESTRANGED = 2


def choose_keys(nodes: Entities, constrained: Iterable[Key]) -> list[Key]:
    """Constraints first. Nodes that none covers go by an id that differs across their label.

    A name is never chosen, since it can pass to a namesake.
    """
    sizes = {label: int(nodes.types.having(label).sum()) for labels in nodes.types.labels for label in labels}
    keys = [key for key in constrained if key.label in sizes]
    keys.sort(key=lambda key: (-sizes[key.label], len(key.properties), key.properties != ("id",), key))
    plain = {name.casefold().replace("_", ""): name for name in reversed(nodes.columns)}
    keyless = np.array([key is None for key in keys_of(nodes, keys)], dtype=bool)
    for label in [*sorted(sizes, key=lambda label: (-sizes[label], label)), ""]:
        having = _having(nodes, label)
        usual = ("id", "uuid", f"{label.casefold()}id", "key") if (keyless & having).any() else ()
        for name in filter(None, map(plain.get, usual)):
            values = {_text(nodes.columns[name][row]) for row in np.flatnonzero(having).tolist()} - {""}
            if len(values) == having.sum():
                keys.append(Key(label, (name,)))
                keyless &= ~having
                break
    return keys


def keys_of(nodes: Entities, keys: Sequence[Key]) -> list[Key | None]:
    """For each node, the first of `keys` that it has."""
    found: list[Key | None] = [None] * len(nodes)
    for key in reversed(keys):
        if nodes.columns.keys() >= set(key.properties):
            rows = np.flatnonzero(_having(nodes, key.label)).tolist()
            for column in map(nodes.columns.__getitem__, key.properties):
                rows = [row for row in rows if column[row] not in (None, "")]
            for row in rows:
                found[row] = key
    return found


def node_keys(nodes: Entities, keys: Sequence[Key]) -> list[str | None]:
    """Such as `Person.email=ann@example.org`, or None for a node with no key."""
    starts = {key: _start(key) for key in keys}
    return [
        starts[key] + "|".join([str(nodes.columns[name][row]) for name in key.properties]) if key else None
        for row, key in enumerate(keys_of(nodes, keys))
    ]


def share_values(nodes: Entities, keys: Sequence[Key]) -> bool:
    """Whether different keys have a value in common, so that values alone cannot be vertex ids."""
    distinct = set(filter(None, node_keys(nodes, keys))) if len(keys) > 1 else set()
    return len({each.partition("=")[2] for each in distinct}) < len(distinct)


def recognise(
    nodes: Entities, origin: CypherOrigin, graph: Graph, ends: Sequence[Sequence[str]] | None
) -> IntArray:
    """For each node, the position of its vertex in `graph`, which was read earlier, or -1.

    Without a key, then or now, a node is the vertex that had its element id and a label of its own, unless
    more speaks against that than for it. Each property and neighbour that it has kept speaks for it, and each
    changed property against. `ends` pairs the element ids of nodes that are linked now, if that is known.
    """
    by_key, old_keys = (
        node_keys(nodes, origin.keys),
        graph.properties.get(NODE_KEY, np.full(graph.n_vertices, None)),
    )
    keyed, seen = _positions(old_keys, by_key), _positions(graph.properties[ELEMENT_ID], nodes.ends[0])
    # A key that no constraint guards can come to be shared. It stays with the node that had it.
    shared = _shared(by_key)
    keyed[shared & (keyed != seen)] = -1
    starts = tuple(map(_start, origin.keys))
    had_key = np.array([*(bool(key) and key.startswith(starts) for key in old_keys.tolist()), False])
    has_key = np.array([key is not None for key in by_key], dtype=bool) & ~shared
    rows = np.flatnonzero((seen >= 0) & ~(has_key & had_key[seen]) & ~np.isin(seen, keyed[keyed >= 0]))
    if "vertex_type" not in origin.options:
        rows = rows[_share_a_label(nodes, rows, graph, seen[rows])]
    supposed = keyed.copy()
    supposed[rows] = seen[rows]

    kept, changed = _compare_properties(nodes, rows, graph, seen[rows])
    if ends is not None and len(rows):
        had, retained = _count_neighbours(nodes, supposed, graph, ends)[:, seen[rows]]
        kept, changed = kept + retained, changed + _ESTRANGED * ((had > 0) & (retained == 0))
    same = rows[kept >= changed]
    keyed[same] = seen[same]
    return keyed


def name_vertices(
    nodes: Entities,
    keys: Sequence[Key],
    prefixed: bool,
    known: Sequence[tuple[str, str] | None],
    former: Iterable[tuple[str, str]],
) -> tuple[list[str], list[str]]:
    """Each node's vertex id and node key.

    `known` has the old node key and the id of each node that was recognised. `former` has those of every
    other vertex that the graph has had: only the same node gets that id again.
    """
    former, ids = list(former), [each[1] if each else "" for each in known]
    taken, id_of = {*ids, *(vertex for _, vertex in former)}, dict(former)
    first_load = not former and not any(ids)
    by_key = node_keys(nodes, keys)
    for row in np.flatnonzero(_shared(by_key)).tolist():
        if not (before := known[row]) or before[0] != by_key[row]:
            by_key[row] = None
    identities = [key or _digest(nodes, row) for row, key in enumerate(by_key)]
    names = _names(nodes, prefixed) if None in by_key else []
    # Nodes with keys choose first.
    for row in sorted((row for row, vertex in enumerate(ids) if not vertex), key=lambda row: not by_key[row]):
        key = identities[row]
        if key in id_of and (by_key[row] or len(_values(nodes, row)) >= _ESTRANGED):
            ids[row] = id_of.pop(key)
            continue
        if by_key[row]:
            start, _, value = key.partition("=")
            vertex = f"{start.rpartition('.')[0]}:{value}" if prefixed else value
        else:
            vertex = names[row] or (nodes.ends[0][row] if first_load else key)
        while vertex in taken:
            vertex = vertex + "+" if vertex.startswith(key) else key
        taken.add(vertex)
        ids[row] = vertex
    return ids, identities


def _start(key: Key) -> str:
    return f"{key.label}.{'|'.join(key.properties)}="


def _shared(by_key: Sequence[str | None]) -> BoolArray:
    counts = Counter(by_key)
    return np.array([key is not None and counts[key] > 1 for key in by_key], dtype=bool)


def _positions(column: Column, values: Sequence[str | None]) -> IntArray:
    place = dict(zip(column.tolist(), range(len(column)), strict=True)) | {None: -1}
    return np.fromiter(map(place.get, values, repeat(-1)), np.int64, len(values))


def _share_a_label(nodes: Entities, rows: IntArray, graph: Graph, positions: IntArray) -> BoolArray:
    if (types := graph.vertex_types) is None:
        return np.ones(len(rows), dtype=bool)
    fits = np.array(
        [[old == new or bool({*old} & {*new}) for old in types.labels] for new in nodes.types.labels]
    )
    shared: BoolArray = fits.reshape(-1, len(types.labels))[nodes.types.codes[rows], types.codes[positions]]
    return shared.astype(bool)


def _compare_properties(nodes: Entities, rows: IntArray, graph: Graph, positions: IntArray) -> IntArray:
    """For each of those nodes, how many properties are as its vertex has them, and how many differ."""
    counts = np.zeros((2, len(rows)), dtype=np.int64)
    for name in (
        nodes.columns.keys() & graph.properties.keys() - {ELEMENT_ID, NODE_KEY, "caption"}
        if len(rows)
        else ()
    ):
        pairs = zip(
            graph.properties[name][positions].tolist(), object_array(nodes.columns[name])[rows], strict=True
        )
        # Format 2 held lists, dates and mixed values as text, which says nothing either way.
        outcomes = np.array(
            [
                -1
                if old is None or new is None or old != old or (type(old) is str) > (type(new) is str)
                else old != new
                for old, new in pairs
            ]
        )
        counts += [outcomes == 0, outcomes == 1]
    return counts


def _count_neighbours(
    nodes: Entities, positions: IntArray, graph: Graph, ends: Sequence[Sequence[str]]
) -> IntArray:
    """For each vertex, its neighbours, and how many it still has if the nodes are at those `positions`."""
    place = dict(zip(nodes.ends[0], positions.tolist(), strict=True))
    first, second = (np.fromiter(map(place.get, side, repeat(-1)), np.int64, len(side)) for side in ends)
    known = (first >= 0) & (second >= 0)
    before, now = (
        np.unique(np.r_[a.astype(np.int64) << 32 | b, b.astype(np.int64) << 32 | a])
        for a, b in ((graph.sources, graph.targets), (first[known], second[known]))
    )
    retained = np.intersect1d(before, now, assume_unique=True)
    return np.array([np.bincount(pairs >> 32, minlength=graph.n_vertices) for pairs in (before, retained)])


def _names(nodes: Entities, prefixed: bool) -> list[str | None]:
    """For each node, its name if that is its alone, or else that after its label if that is."""
    column = next(
        (values for name, values in nodes.columns.items() if name.casefold() == "name"), [None] * len(nodes)
    )
    plain = [name if 0 < len(name) <= MAX_NAME_LENGTH else None for name in map(_text, column)]
    labelled = [name and f"{nodes.types.name(row)}:{name}" for row, name in enumerate(plain)]
    counts = Counter([*plain, *labelled])
    return [
        short if counts[short] == 1 and not prefixed else long if counts[long] == 1 else None
        for short, long in zip(plain, labelled, strict=True)
    ]


def _values(nodes: Entities, row: int) -> list[tuple[str, str]]:
    return [(name, str(column[row])) for name, column in nodes.columns.items() if column[row] is not None]


def _digest(nodes: Entities, row: int) -> str:
    """Stands in for a key, so that a node that left the graph is known again if it comes back unchanged."""
    whole = repr((nodes.ends[0][row], nodes.types.name(row), _values(nodes, row)))
    return f"{nodes.types.name(row)}#{hashlib.sha256(whole.encode()).hexdigest()[:12]}"


def _having(nodes: Entities, label: str) -> BoolArray:
    return nodes.types.having(*filter(None, [label]))


def _text(value: object) -> str:
    return "" if value is None else str(value)
