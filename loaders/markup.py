"""GraphML and GEXF, streamed through expat so that ids and long integers stay exact."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any
from xml.parsers import expat

import numpy as np
import polars as pl

from subnom_db.assembly.edges import Listing
from subnom_db.assembly.ids import numbered_ids
from subnom_db.assembly.records import from_records
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import LABEL, TYPE

from .source import WRITTEN_BY, InputFile, damaged

MAX_NESTING = 1_000
_TYPES: dict[str, Any] = dict.fromkeys(["int", "integer", "long", "short", "byte"], pl.Int64)
_TYPES |= dict.fromkeys(["float", "double"], pl.Float64)


@dataclass
class _Attributes:
    """The declared attributes of the nodes, or of the edges, and the values given so far."""

    names: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    defaults: dict[str, dict[int, str]] = field(default_factory=dict)
    values: defaultdict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def table(self, count: int, origin: str, unit: str) -> Table:
        if (len(self.values) + len(self.defaults)) * count > 50 * sum(map(len, self.values.values())) + 10**7:
            raise LimitError(
                f"{origin} has {len(self.values):,} {unit} attributes, nearly all of them unused."
            )
        columns: dict[str, pl.Series] = {}
        for key in dict.fromkeys([*self.names, *self.values]):
            given, default = self.values.get(key, {}), self.defaults.get(key, {}).get(0)
            if not given and default is None:
                continue
            cells = pl.Series(list(map(given.get, range(count), repeat(default))), dtype=pl.String)
            name, column = self.names.get(key, key), _typed(cells, self.types.get(key))
            # networkx declares an attribute once for each type that it has.
            columns[name] = (
                pl.select(pl.coalesce(columns[name], column)).to_series() if name in columns else column
            )
        return Table(pl.DataFrame(columns), origin, unit=unit)


class _Document:
    """Both formats are node and edge elements with declared attributes, under different names."""

    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.ids: list[str] = []
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.nodes, self.edges = _Attributes(), _Attributes()
        self.directed: bool | None = None
        self.exceptions: dict[int, bool] = {}
        """Edges that state their own direction."""
        self._declaring: list[_Attributes] = []
        self._key = ""
        self._is_gexf = False
        self._parser = expat.ParserCreate()

    def parse(self) -> None:
        parser, ids, sources, targets = self._parser, self.ids, self.sources, self.targets
        node_values, edge_values = self.nodes.values, self.edges.values
        texts: list[str] = []
        # What each open element's text goes into, and the values and row of the node or edge around it.
        stack: list[tuple[Any, Any, int]] = [(None, None, 0)]

        def start(tag: str, fields: dict[str, str]) -> None:
            texts.clear()
            if ":" in tag:
                tag = tag.rpartition(":")[2]
            if tag == "data":
                _, values, row = stack[-1]
                stack.append((None if values is None else values[fields["key"]], values, row))
            elif tag == "edge":
                stack.append((None, edge_values, len(sources)))
                sources.append(fields["source"])
                targets.append(fields["target"])
                if len(fields) > 2:
                    self._edge_fields(fields, len(sources) - 1)
            elif tag == "node":
                if "label" in fields:
                    node_values["\0label"][len(ids)] = fields["label"]
                if "labels" in fields:
                    node_values[LABEL][len(ids)] = fields["labels"]
                stack.append((None, node_values, len(ids)))
                ids.append(fields["id"])
            else:
                _, values, row = stack[-1]
                stack[-1] = (None, values, row)
                stack.append(self._other(tag, fields, values, row))
            if len(stack) > MAX_NESTING:
                raise LimitError(f"{self._place()}: elements nest more than {MAX_NESTING:,} deep.")

        def end(_tag: str) -> None:
            column, _, row = stack.pop()
            if column is not None:
                column[row] = "".join(texts)

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = texts.append
        parser.EntityDeclHandler = self._refuse_entity
        try:
            parser.Parse(self.source.data.lstrip(), True)
        except KeyError as error:
            raise InputError(f"{self._place()}: this element has no {error.args[0]!r}.") from None

    def _edge_fields(self, fields: dict[str, str], row: int) -> None:
        if "weight" in fields:
            self.edges.values["\0weight"][row] = fields["weight"]
        if "label" in fields:
            # In GraphML only APOC writes it, for the relationship's type.
            self.edges.values["\0label" if self._is_gexf else TYPE][row] = fields["label"]
        if "kind" in fields:
            self.edges.values[TYPE][row] = fields["kind"]
        if stated := fields.get("directed") or fields.get("type"):
            self.exceptions[row] = stated in ("true", "1", "directed")

    def _other(self, tag: str, fields: dict[str, str], values: Any, row: int) -> tuple[Any, Any, Any]:
        if tag == "attvalue" and values is not None:
            values[fields.get("for") or fields["id"]][row] = fields["value"]
        elif tag == "position" and values is not None:
            for axis in "xyz":
                if axis in fields:
                    values[f"\0{axis}"][row] = fields[axis]
        elif tag == "NodeLabel" and values is not None:
            return values["\0label"], values, row
        elif tag == "graph":
            if values is None and self.directed is not None:
                raise InputError(
                    f"{self._place()}: a second graph starts here. Save each in a file of its own."
                )
            if values is None:
                self.directed = (fields.get("edgedefault") or fields.get("defaultedgetype")) == "directed"
            return None, None if values is None else defaultdict(dict), 0
        elif tag == "gexf":
            self._is_gexf = True
        elif tag == "hyperedge":
            raise InputError(f"{self._place()}: hyperedges cannot be loaded. Write each as plain edges.")
        elif tag == "attributes":
            self._declaring = self._owners(fields.get("class", "node"))
        elif tag in ("key", "attribute"):
            self._declaring = self._owners(fields.get("for", "all")) if tag == "key" else self._declaring
            self._key = fields["id"]
            for owner in self._declaring:
                owner.names[self._key] = fields.get("attr.name", fields.get("title", self._key))
                owner.types[self._key] = fields.get("attr.type", fields.get("type", "string"))
        elif tag == "default" and self._declaring:
            default: dict[int, str] = {}
            for owner in self._declaring:
                owner.defaults[self._key] = default
            return default, None, 0
        return None, values, row

    def _owners(self, kind: str) -> list[_Attributes]:
        return {"node": [self.nodes], "edge": [self.edges], "all": [self.nodes, self.edges]}.get(kind, [])

    def _refuse_entity(self, *_: object) -> None:
        raise InputError(f"{self._place()}: XML entity declarations are not read. Remove the DOCTYPE.")

    def _place(self) -> str:
        return f"{self.source.name}, line {self._parser.CurrentLineNumber}"


def read_markup(source: InputFile, options: ReadOptions) -> Listing:
    document = _Document(source)
    with damaged(source, "XML"):
        document.parse()
    if document.directed is None:
        raise InputError(f"{source.name} has no <graph> element, so it is neither GraphML nor GEXF.")
    for attributes in (document.nodes, document.edges):
        for key in [key for key in attributes.values if key.startswith("\0")]:
            attributes.names[key], attributes.types[key] = key[1:], "string" if key == "\0label" else "double"
    declared = pl.Series(document.ids, dtype=pl.String)
    if (repeats := ~declared.is_first_distinct()).any():
        row = repeats.arg_true()[0]
        raise InputError(
            f"{source.name}, node {row + 1}: the id {declared[row]!r} is used twice. Rename one."
        )
    ends = pl.Series(document.sources + document.targets, dtype=pl.String)
    ids, places = declared, ends.cast(pl.Enum(declared), strict=False)
    if places.has_nulls():
        ids = pl.concat([declared, ends.filter(places.is_null()).unique(maintain_order=True)])
        places = ends.cast(pl.Enum(ids))
    sources, targets = places.to_physical().cast(pl.Int32).to_numpy().reshape(2, -1)
    directed = np.full(len(sources), document.directed)
    directed[list(document.exceptions)] = list(document.exceptions.values())
    labels = document.nodes.values.get("\0label")
    if labels is not None and list(labels.values()) == document.ids:
        del document.nodes.values["\0label"]
    exported = WRITTEN_BY.encode() in source.data[:500]
    # igraph and yEd number their nodes n0, n1, ... and keep the names in an attribute.
    counted = ids.equals("n" + numbered_ids(len(ids)))
    return from_records(
        ids,
        (sources, targets),
        document.nodes.table(len(ids), source.name, "node"),
        document.edges.table(len(sources), source.name, "edge"),
        directed if document.exceptions else document.directed,
        options,
        named_by=["name", "label"] if counted and not exported else [],
        multigraph=exported,
    )


def _typed(cells: pl.Series, kind: str | None) -> pl.Series:
    if kind == "boolean":
        return cells.str.strip_chars().str.to_lowercase().is_in(["true", "1"])
    if kind not in _TYPES:
        return cells
    cells = cells.str.strip_chars().replace("", None)
    numbers = cells.cast(_TYPES[kind], strict=False)
    return numbers if numbers.null_count() == cells.null_count() else cells
