"""The JSON that APOC's `apoc.export.json` procedures write: a record for each node and relationship."""

import re
from typing import Any

import msgspec
import polars as pl

from subnom_db.assembly.edges import Listing
from subnom_db.assembly.ids import places_in
from subnom_db.assembly.records import from_records
from subnom_db.assembly.table import Table
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import LABEL, TYPE

from .source import InputFile, damaged

SIGNATURE = rb'(?:\xef\xbb\xbf)?\s*(?:\[|\{\s*"nodes"\s*:\s*\[)?\s*\{\s*"type"\s*:\s*"(?:node|relationship)"'


class _ApocEnd(msgspec.Struct):
    id: str | int
    labels: list[str] = []
    properties: dict[str, Any] = {}


class _ApocNode(_ApocEnd, tag="node"):
    pass


class _ApocRelationship(msgspec.Struct, tag="relationship"):
    label: str
    start: _ApocEnd
    end: _ApocEnd
    properties: dict[str, Any] = {}


def read_apoc_json(source: InputFile, options: ReadOptions) -> Listing:
    """In any of the forms JSON_LINES, ARRAY_JSON and JSON."""
    with damaged(source, "APOC's JSON"):
        records = msgspec.convert(
            _records(source.text(options.encoding)), list[_ApocNode | _ApocRelationship]
        )
    links = [record for record in records if isinstance(record, _ApocRelationship)]
    # An export of relationships alone describes nodes only as their ends.
    nodes: dict[str, _ApocEnd] = {str(each.id): each for each in records if isinstance(each, _ApocNode)}
    for end in (end for link in links for end in (link.start, link.end)):
        nodes.setdefault(str(end.id), end)
    ids = pl.Series(list(nodes), dtype=pl.String)
    sources = places_in(ids, pl.Series([str(link.start.id) for link in links], dtype=pl.String))
    targets = places_in(ids, pl.Series([str(link.end.id) for link in links], dtype=pl.String))
    vertices = [node.properties | {LABEL: ";".join(node.labels)} for node in nodes.values()]
    edges = [link.properties | {TYPE: link.label} for link in links]
    tables = Table.of_rows(vertices, source.name, "node"), Table.of_rows(edges, source.name, "relationship")
    return from_records(ids, (sources, targets), *tables, True, options, multigraph=True)


def _records(text: str) -> Any:
    if re.match(r'\s*\{\s*"type"', text):
        return msgspec.json.Decoder().decode_lines(text)
    whole = msgspec.json.decode(text)
    return [*whole["nodes"], *whole.get("rels", ())] if isinstance(whole, dict) else whole
