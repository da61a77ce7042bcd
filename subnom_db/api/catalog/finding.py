"""Find an example by part of its name, and places to look for more like it."""

import re
from typing import TYPE_CHECKING, NamedTuple

from ...model.address import GIVEN, Address
from ...model.errors import LimitError, NotFoundError
from ...model.records import GraphRecord
from ...store.connection import Store
from ..sources.stored import open_source
from .listing import BlockInfo, blocks, graphs

if TYPE_CHECKING:
    from ..measure.learn import DeltaRecord

MAX_SEARCH_WORDS = 20
_OTHER_GRAPHS = 20


class Located(NamedTuple):
    graph: GraphRecord
    block: BlockInfo


def look_up(store: Store, address: str | Address) -> Located:
    address = Address.parse(address)
    source = open_source(store, address.graph)
    row = source.row(address)
    return Located(source.record, BlockInfo(str(address), row.size, row.children))


def find_blocks(store: Store, text: str, *, offset: int = 0, limit: int = 20) -> list[BlockInfo]:
    """The blocks whose address holds every word of `text`, in any case, with the closest names first."""
    # People write a subreddit as r/name.
    words = re.sub(r"(?i)(?<!\S)/?r/", "", text).split()
    if len(words) > MAX_SEARCH_WORDS:
        raise LimitError(f"A search can have at most {MAX_SEARCH_WORDS} words.")
    rows = store.read("finding/blocks", words=words, offset=offset, limit=limit) if words else []
    return [BlockInfo(*row.values()) for row in rows]


def suggest_scopes(store: Store, example: str | Address) -> list[str]:
    """Where blocks of the example's level are, likeliest first: the other hemisphere, or the next period."""
    example = Address.parse(example)
    parent = example.at(example.path[:-1])
    scopes = _beside(store, parent) if example.path else []
    records = graphs(store)
    kinds = {record.kind for record in records if record.name == example.graph}
    others = [record for record in records if record.name != example.graph and record.kind in kinds]
    for record in others[:_OTHER_GRAPHS]:
        same_place = Address(record.name, GIVEN, parent.path)
        try:
            look_up(store, same_place)
        except NotFoundError:
            same_place = Address(record.name)
        scopes.append(str(same_place))
    return scopes


def offered_deltas(store: Store, graph: GraphRecord) -> list["DeltaRecord"]:
    """The Δs that apply to this kind of graph."""
    from ..measure.learn import deltas

    return deltas(store, graph.kind)


def _beside(store: Store, parent: Address) -> list[str]:
    """The blocks after `parent`, those before it from the nearest back, and `parent` itself."""
    if not parent.path:
        return [str(parent)]
    listed = [row.block for row in blocks(store, parent.at(parent.path[:-1])) if row.children]
    place = listed.index(str(parent)) if str(parent) in listed else -1
    return listed[place + 1 :] + listed[: max(place, 0)][::-1] + [str(parent)]
