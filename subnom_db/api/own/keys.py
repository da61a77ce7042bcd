"""Tell the user's nodes apart over time, although Neo4j gives a deleted node's element id to a new one.

A node is known by its key. One with no key is known by its element id, labels and properties together, so
that no other node is taken for it; the price is that an edit makes it a new vertex.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...model.arrays import BoolArray
from ...model.graph import Graph
from ...model.origin import ELEMENT_ID, NODE_KEY, Key
from ...store.snapshot import Entities


def choose_keys(nodes: Entities, constrained: Iterable[Key]) -> list[Key]:
    """Constraints first. Nodes that none covers go by an id or name that differs across their label."""
    sizes = {label: int(nodes.types.having(label).sum()) for labels in nodes.types.labels for label in labels}
    keys = [key for key in constrained if key.label in sizes]
    keys.sort(key=lambda key: (-sizes[key.label], len(key.properties), key.properties != ("id",), key))
    plain = {name.casefold().replace("_", ""): name for name in reversed(nodes.columns)}
    keyless = np.array([key is None for key in keys_of(nodes, keys)], dtype=bool)
    for label in [*sorted(sizes, key=lambda label: (-sizes[label], label)), ""]:
        having = _having(nodes, label)
        usual = ("id", "uuid", f"{label.casefold()}id", "key", "name") if (keyless & having).any() else ()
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
    starts = {key: f"{key.label}.{'|'.join(key.properties)}=" for key in keys}
    return [
        starts[key] + "|".join([str(nodes.columns[name][row]) for name in key.properties]) if key else None
        for row, key in enumerate(keys_of(nodes, keys))
    ]


def digest(nodes: Entities, row: int) -> str:
    """Stands in for a key."""
    values = [(name, str(column[row])) for name, column in nodes.columns.items() if column[row] is not None]
    whole = repr((nodes.ends[0][row], nodes.types.name(row), values))
    return f"{nodes.types.name(row)}#{hashlib.sha256(whole.encode()).hexdigest()[:12]}"


def share_values(nodes: Entities, keys: Sequence[Key]) -> bool:
    """Whether different keys have a value in common, so that values alone cannot be vertex ids."""
    distinct = set(filter(None, node_keys(nodes, keys))) if len(keys) > 1 else set()
    return len({each.partition("=")[2] for each in distinct}) < len(distinct)


def name_vertices(
    nodes: Entities, keys: Sequence[Key], prefixed: bool, old: Graph | None, gone: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Each node's vertex id and node key. A node that `old` or `gone` knows keeps its id."""
    known = {**gone, **(ids_by_key(old) if old else {})}
    taken, by_key = set(known.values()), node_keys(nodes, keys)
    repeated = {key for key, count in Counter(by_key).items() if count > 1 and key}
    # A key that no constraint guards can come to be shared. It stays with the node that had it.
    owner = {}
    if old and repeated:
        owner = dict(zip(old.properties[NODE_KEY], old.properties[ELEMENT_ID], strict=True))
    ids, identities = [], []
    for row, (key, element_id) in enumerate(zip(by_key, nodes.ends[0], strict=True)):
        if key is None or (key in repeated and owner.get(key) != element_id):
            key = digest(nodes, row)
            vertex = known.get(key) or (key if old else element_id)
        elif not (vertex := known.get(key) or (known.get(digest(nodes, row), "") if old else "")):
            start, _, value = key.partition("=")
            vertex = f"{start.rpartition('.')[0]}:{value}" if prefixed else value
            vertex = key if vertex in taken else vertex
        taken.add(vertex)
        ids.append(vertex)
        identities.append(key)
    return ids, identities


def find_vertices(nodes: Entities, keys: Sequence[Key], graph: Graph) -> list[str | None]:
    """The id of each node's vertex, or None."""
    known = ids_by_key(graph)
    return [
        known.get(digest(nodes, row)) or known.get(key or "")
        for row, key in enumerate(node_keys(nodes, keys))
    ]


def ids_by_key(graph: Graph) -> dict[str, str]:
    column = graph.properties.get(NODE_KEY, graph.ids[:0])
    return {key: vertex for key, vertex in zip(column.tolist(), graph.ids.tolist(), strict=False) if key}


def _having(nodes: Entities, label: str) -> BoolArray:
    return nodes.types.having(*filter(None, [label]))


def _text(value: object) -> str:
    return "" if value is None else str(value)
