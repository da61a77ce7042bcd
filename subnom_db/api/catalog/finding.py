"""Find an example by part of its name, and places to look for more like it."""

import re
import unicodedata
from dataclasses import replace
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
_OTHER_GRAPHS = 50
# Unicode does not take these apart into a letter and a mark.
_SPELLED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss", "ς": "σ"}


class Located(NamedTuple):
    graph: GraphRecord
    block: BlockInfo


class Scopes(NamedTuple):
    related: list[str]
    """The likeliest first, which is always in the example's own graph."""
    others: list[str]
    """Graphs that have nothing to do with it, as far as their names of blocks tell."""


def look_up(store: Store, address: str | Address) -> Located:
    address = Address.parse(address)
    source = open_source(store, address.graph)
    row = source.row(address)
    return Located(source.record, BlockInfo(str(address), row.size, row.children))


def find_blocks(store: Store, text: str, *, offset: int = 0, limit: int = 20) -> list[BlockInfo]:
    """Look blocks up by name.

    Parameters
    ----------
    text
        Words that the address must all hold, whatever their case and accents.
    offset, limit
        How many to skip, and the most to return.

    Returns
    -------
    list of BlockInfo
        Closest first.

    Examples
    --------
    >>> db.find_blocks("demo-brain LEFT region_03")[0].block
    'demo-brain:left/region_03'
    """
    # People write a subreddit as r/name.
    words = search_words(re.sub(r"(?i)(?<!\S)/?r/", "", folded(text)))
    rows = (
        store.read("finding/blocks", words=words, spelled=_SPELLED, offset=offset, limit=limit)
        if words
        else []
    )
    return [BlockInfo(*row.values()) for row in rows]


def folded(text: str) -> str:
    """Without capitals and accents.

    >>> folded("Zoë Søren")
    'zoe soren'
    """
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower())
    return "".join(_SPELLED.get(each, each) for each in letters if unicodedata.category(each) != "Mn")


def search_words(text: str) -> list[str]:
    if len(words := text.split()) > MAX_SEARCH_WORDS:
        raise LimitError(f"A search can have at most {MAX_SEARCH_WORDS} words.")
    return words


def suggest_scopes(store: Store, example: str | Address) -> Scopes:
    """Where to look for more like a block: the other hemisphere or the next period, and then other scans."""
    example = Address.parse(example)
    parent = example.at(example.path[:-1])
    related, others = _beside(store, parent) if example.path else [], []
    if len(parent.path) > 1:
        scans = [Address.parse(row.block).path for row in blocks(store, example.at(()))[:_OTHER_GRAPHS]]
        same_part = (example.at(scan + parent.path[1:]) for scan in scans if scan != parent.path[:1])
        related += [str(each) for each in same_part if _exists(store, each)]
    for record in _other_graphs(store, example.graph):
        if (
            example.path
            and example.hierarchy == GIVEN
            and _exists(store, replace(example, graph=record.name))
        ):
            related.append(str(replace(parent, graph=record.name)))
        else:
            others.append(str(Address(record.name)))
    return Scopes(related, others)


def suggest_partners(store: Store, first: Address) -> list[str]:
    """What a graph or block could be aligned with: its siblings, and then the same place in other graphs."""
    siblings = blocks(store, first.at(first.path[:-1]))[:_OTHER_GRAPHS] if first.path else []
    elsewhere = (Address(record.name, GIVEN, first.path) for record in _other_graphs(store, first.graph))
    found = [row.block for row in siblings] + [str(each) for each in elsewhere if _exists(store, each)]
    return [address for address in found if address != str(first)]


def scopes_for_vertices(store: Store, graph: str) -> Scopes:
    """Where to look for more like some vertices: their graph, and then its largest parts."""
    parts = [row.block for row in blocks(store, Address(graph))[:_OTHER_GRAPHS]]
    others = [str(Address(record.name)) for record in _other_graphs(store, graph)]
    return Scopes([str(Address(graph)), *parts], others)


def offered_deltas(store: Store, graph: GraphRecord) -> list["DeltaRecord"]:
    """The Δs that apply to this kind of graph."""
    from ..measure.learn import deltas

    return deltas(store, graph.kind)


def _other_graphs(store: Store, graph: str) -> list[GraphRecord]:
    records = graphs(store)
    kinds = {record.kind for record in records if record.name == graph}
    return [record for record in records if record.name != graph and record.kind in kinds][:_OTHER_GRAPHS]


def _exists(store: Store, address: Address) -> bool:
    if address == Address(address.graph):
        return True
    try:
        look_up(store, address)
    except NotFoundError:
        return False
    return True


def _beside(store: Store, parent: Address) -> list[str]:
    """The blocks after `parent`, those before it from the nearest back, and `parent` itself."""
    if not parent.path:
        return [str(parent)]
    listed = [row.block for row in blocks(store, parent.at(parent.path[:-1])) if row.children]
    place = listed.index(str(parent)) if str(parent) in listed else -1
    return listed[place + 1 :] + listed[: max(place, 0)][::-1] + [str(parent)]
