"""The user's own nodes: their keys and counts, and the properties that were written back to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ..model.origin import CypherOrigin, Key, Server
from .connection import Reader, Transaction
from .snapshot import Entities, is_stored, read_nodes
from .statements import filled, quoted

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class WriteBack:
    name: str
    source: str
    """The id of the query or cleaning run."""
    properties: tuple[str, ...]
    nodes: int


class Ledger(msgspec.Struct):
    """What a write-back set, so that it changes or removes nothing else."""

    keys: tuple[Key, ...] = ()
    values: dict[str, dict[str, Any]] = {}
    """By the node's key, or its element id if it has none."""
    last_seen: dict[str, str] = {}
    """For the element id that each node had, its entry in `values`."""
    server: Server | None = None
    """None for the store's own database."""
    earlier: "Ledger | None" = None
    """What may still be on the nodes, if the write that replaces it did not finish."""


def constrained_keys(reader: Reader) -> list[Key]:
    """From the user's uniqueness and key constraints."""
    rows = reader.read("own/constraints")
    return [Key(label, tuple(properties)) for label, properties in rows if not is_stored([label])]


def count_labelled(reader: Reader, origin: CypherOrigin) -> dict[str, tuple[int, int]]:
    """For each label that `origin` may read, its nodes and the relationships that leave them."""
    labels = [label for (label,) in reader.read("own/labels")]
    text = f"{origin.edges} {origin.nodes}"
    named = origin.labels or [label for label in labels if origin.edges and label in text] or labels
    counts = [reader.read(filled("own/count", label=quoted(label)))[0] for label in named]
    return {label: (nodes, links) for label, (nodes, links) in zip(named, counts, strict=True) if nodes}


def list_write_backs(reader: Reader) -> list[WriteBack]:
    return [msgspec.convert(dict(row), WriteBack) for row in reader.read("own/write_backs")]


def written_properties(reader: Reader) -> set[str]:
    """They are results, so no graph takes them as data."""
    return {name for each in list_write_backs(reader) for name in each.properties}


def claim_write_back(transaction: Transaction, name: str) -> tuple[WriteBack | None, Ledger]:
    """Lock the name, and return what was last written under it."""
    ledger = transaction.run("own/claim", name=name)[0]["ledger"]
    written = next((each for each in list_write_backs(transaction) if each.name == name), None)
    return written, msgspec.msgpack.decode(ledger, type=Ledger) if ledger else Ledger()


def lock_nodes(transaction: Transaction, properties: Sequence[str], element_ids: Sequence[str]) -> Entities:
    """Those nodes and all that have one of `properties`, which then stay as they are read."""
    every = sorted({*element_ids, *transaction.run("own/holders", properties=properties)[0][0]})
    transaction.run("own/lock_nodes", element_ids=every)
    return read_nodes(transaction, every)


def set_properties(transaction: Transaction, values: Mapping[str, Mapping[str, Any]]) -> None:
    """By element id. None removes a property."""
    rows = [{"element_id": element_id, "values": each} for element_id, each in values.items() if each]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        transaction.run("own/set_properties", rows=rows[start : start + _ROWS_AT_ONCE])


def record_write_back(transaction: Transaction, written: WriteBack, ledger: Ledger) -> None:
    fields = vars(written) | {"ledger": msgspec.msgpack.encode(ledger)}
    transaction.run("own/record", name=written.name, fields=fields)
