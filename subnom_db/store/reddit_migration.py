"""Format 1 stored accounts' own pages as subreddits called `u_NAME`. Give them names that tell nothing.

They keep their contents, queries and verdicts. Each step can be repeated, and a period's index changes last.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from ..model.records import GraphRecord
from ..model.reddit import PROFILE_PREFIX
from .blocks import block_key
from .driver import Connection
from .graphs import list_graphs
from .reddit import KIND, BlockEntry, read_named_blobs, read_state

# No account's name has a dot.
_HIDDEN = f"{PROFILE_PREFIX}."
_PAGE = re.compile(rf"(?<![\w-]){PROFILE_PREFIX}[\w-]+")
_ROWS_AT_ONCE = 2_000


def hide_profile_names(store: Connection) -> None:
    for graph in list_graphs(store):
        if graph.kind == KIND:
            state = read_state(store, graph)
            for period, blob in state.indexes.items():
                _hide_in_period(store, graph, state.hash_key, period, blob)


def _hide_in_period(store: Connection, graph: GraphRecord, key: bytes, period: str, blob: str) -> None:
    # An index of a later format is a list, and has such blocks only because a load asked for them.
    index = msgspec.msgpack.decode(
        next(read_named_blobs(store, [blob])), type=dict[str, BlockEntry] | list[Any]
    )
    if not isinstance(index, dict):
        return
    aliases = {
        name: _HIDDEN + hashlib.blake2s(name.lower().encode(), key=key, digest_size=6).hexdigest()
        for name in index
        if name.startswith(PROFILE_PREFIX) and not name.startswith(_HIDDEN)
    }
    if not aliases:
        return
    names = list(aliases)
    for start in range(0, len(names), _ROWS_AT_ONCE):
        keys = {
            block_key(graph.key, (period, name)): block_key(graph.key, (period, aliases[name]))
            for name in names[start : start + _ROWS_AT_ONCE]
        }
        _hide_in_texts(store, store.read("reddit/block_texts", keys=list(keys)), aliases, keys)
    _hide_in_texts(
        store, store.read("reddit/record_texts", graph_key=graph.key, name=graph.name), aliases, {}
    )
    bundles = {
        f"{entry.bundle} {contents}" for entry in index.values() for contents in ("records", "profiles")
    }
    for name in [*sorted(bundles), blob]:
        held = msgspec.msgpack.decode(next(read_named_blobs(store, [name])), type=dict[str, msgspec.Raw])
        if held.keys() & aliases.keys():
            data = msgspec.msgpack.encode({aliases.get(each, each): value for each, value in held.items()})
            store.write("reddit/replace_blob", part=name.split(" ")[0], name=name, data=data)


def _hide_in_texts(
    store: Connection, found: list[Any], aliases: Mapping[str, str], keys: Mapping[str, str]
) -> None:
    """`found` has nodes or nominations with their properties, and `keys` the blocks' new keys."""

    def hidden(value: Any) -> Any:
        if isinstance(value, str):
            return keys.get(value) or _PAGE.sub(lambda page: aliases.get(page[0], page[0]), value)
        return list(map(hidden, value)) if isinstance(value, list) else value

    rows = [
        {"element": element, "is_node": is_node, "changes": changes}
        for element, properties, is_node in found
        if (changes := {name: hidden(value) for name, value in properties.items() if hidden(value) != value})
    ]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        store.write("reddit/set_texts", rows=rows[start : start + _ROWS_AT_ONCE])
