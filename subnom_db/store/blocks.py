"""Look up blocks and pull what they carry."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from ..model.address import Address, BlockPath, natural_order
from ..model.errors import ChangedError, NotFoundError
from .drafts import confirm_published
from .driver import Reader


class BlockRow(NamedTuple):
    key: str
    path: BlockPath
    size: int
    children: int
    members: bytes | None
    """Packed positions in the graph, if asked for."""
    packed: bytes | None
    """The packed induced subgraph, if asked for. A very large block has none."""


def block_key(hierarchy_key: str, path: BlockPath) -> str:
    """Finds a block in one index seek, however deep it is and however long its names are."""
    return hashlib.blake2b(msgspec.msgpack.encode([hierarchy_key, *path]), digest_size=12).hexdigest()


def read_blocks(
    reader: Reader,
    hierarchy_key: str,
    paths: Sequence[BlockPath],
    *,
    members: bool = False,
    packed: bool = False,
    whole: int = -1,
) -> list[BlockRow]:
    """Blocks that are known to exist, in the order of `paths`.

    A block of size `whole` holds every vertex, so its members, which can be millions, are not sent.
    """
    keys = [block_key(hierarchy_key, path) for path in paths]
    by_key = {row.key: row for row in _rows(reader, "blocks/read", keys, members, packed, whole)}
    if len(by_key) < len(set(keys)):
        raise ChangedError()
    return [by_key[key] for key in keys]


def read_children(
    reader: Reader, parents: Iterable[BlockRow], *, members: bool = False, packed: bool = False
) -> list[BlockRow]:
    rows = _rows(reader, "blocks/children", [parent.key for parent in parents], members, packed)
    return sorted(rows, key=lambda row: natural_order(row.path))


def find_lineage(
    reader: Reader, hierarchy_key: str, address: Address, *, members: bool = False
) -> list[BlockRow]:
    """The blocks from the root down to `address`. A wrong name gets the nearest right ones."""
    keys = [block_key(hierarchy_key, address.path[:depth]) for depth in range(len(address.path) + 1)]
    rows = sorted(_rows(reader, "blocks/read", keys, members, False), key=lambda row: len(row.path))
    if len(rows) == len(keys):
        return rows
    children = read_children(reader, rows[-1:])
    confirm_published(reader, [hierarchy_key])
    parent = address.at(rows[-1].path)
    raise NotFoundError.among(
        f"block under {parent} called",
        address.path[len(parent.path)],
        [child.path[-1] for child in children],
        f"It has {len(children):,} blocks, and none of a like name." if children else "It has no blocks.",
    )


def _rows(
    reader: Reader, name: str, keys: Sequence[str], members: bool, packed: bool, whole: int = -1
) -> list[BlockRow]:
    rows = reader.read(name, keys=list(keys), members=members, packed=packed, whole=whole)
    if any(row["path"] is None for row in rows):
        raise ChangedError()
    return [BlockRow(key, tuple(path), *rest) for key, path, *rest in rows]
