"""Bring a store up from an earlier format. Each step can be repeated, so an interrupted one is run again."""

import re
from dataclasses import replace
from typing import Any

import msgspec
import neo4j

from ..model.origin import CypherOrigin
from ..model.progress import progress
from .driver import Connection
from .reddit_migration import hide_profile_names
from .statements import filled, statement

# Relationship types that users' models have too, so that ours start with SUBNOM_ since format 3. Each has the
# labels of the nodes that it can start from.
PREFIXED_TYPES = {
    "EDGE": "SubnomVertex",
    "IN": "SubnomVertex|SubnomGone",
    "PART_OF": "SubnomBlock",
    "OF": "SubnomHierarchy",
    "ROOT": "SubnomHierarchy",
    "FOR": "SubnomVerdict",
    "ABOUT": "SubnomVerdict",
    "FROM": "SubnomRename",
    "TO": "SubnomRename",
    "OWNED_BY": "SubnomGone|SubnomReddit|SubnomRename|SubnomRun|SubnomStagedRun|SubnomStaged",
}
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def migrate(store: Connection, version: int) -> None:
    with progress("Updating the store's format"):
        for graph in store.read("migration/graphs"):
            _classify(store, *graph)
        for kind, labels in PREFIXED_TYPES.items():
            _in_batches(store, filled("migration/prefix", type=kind, label=labels))
        if version < 2:
            store.write("models/mend_times")
            hide_profile_names(store)


def _classify(store: Connection, key: str, name: str, kind: str, cypher: str | None, own: bool) -> None:
    """Say whether a graph is native or stands for own nodes, and clear any copies of the user's data."""
    fields: dict[str, Any] = {"own": own}
    if own or cypher is not None:
        origin = msgspec.json.decode(cypher, type=CypherOrigin) if cypher else CypherOrigin(repeatable=False)
        if "id" not in origin.options:
            # A name is no longer a key by itself. One with a constraint becomes a key again on a refresh.
            keys = [key for key in origin.keys if [each.casefold() for each in key.properties] != ["name"]]
            origin = replace(origin, keys=tuple(keys))
        fields["from_cypher"] = msgspec.json.encode(origin).decode()
        # Recorded first: once the copies are gone, nothing else would tell.
        store.write("refresh/update_graph", part=key, fields={"clearing": own})
        _in_batches(store, statement("migration/unlink_copies"), key=key)
        _in_batches(store, statement("migration/empty_copies"), key=key, prefix=f"{name}:" * own)
        fields["clearing"] = None
    elif kind == "graph":
        fields["native_part"] = key
    for query, text in store.read("migration/settings", key=key):
        if where := (settings := msgspec.json.decode(text)).get("where"):
            settings["where"] = _for_own_nodes(where) if own else _with_prefixes(where)
            store.write("migration/set_settings", id=query, settings=msgspec.json.encode(settings).decode())
    store.write("refresh/update_graph", part=key, fields=fields)


def _with_prefixes(predicate: str) -> str:
    return _outside_strings(predicate, rf"(?<=[:|])\s*({'|'.join(PREFIXED_TYPES)})\b", r"SUBNOM_\1")


def _for_own_nodes(predicate: str) -> str:
    """What was asked of the copies, as it is asked of the nodes themselves."""
    predicate = _outside_strings(
        predicate, r"""(?::EDGE)?\s*\{\s*type:\s*['"]([^'"`]+)['"]\s*\}(?=\s*\])""", r":`\1`"
    )
    for edge in re.findall(r"\[\s*(\w+)\s*:EDGE\b", predicate):
        predicate = _outside_strings(predicate, rf"\b{edge}\.type\b", f"type({edge})")
    for old, new in ((r":(?:EDGE|SubnomVertex)\b", ""), (r"\b(\w+)\.labels\b", r"labels(\1)")):
        predicate = _outside_strings(predicate, old, new)
    return _with_prefixes(predicate) if re.search(r"\bb\b.*:PART_OF\b", predicate) else predicate


def _outside_strings(text: str, pattern: str, replacement: str) -> str:
    def changed(match: re.Match[str]) -> str:
        return match[0] if match[0][0] in "'\"" else match.expand(replacement)

    return re.sub(f"{_STRING}|{pattern}", changed, text)


def _in_batches(store: Connection, text: str, **parameters: Any) -> None:
    with store.session(neo4j.WRITE_ACCESS) as session:
        session.run(text, parameters).consume()
