"""Headings that state a column's role or type, as graph databases write them: `:START_ID(Person)`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..model.errors import InputError
from ..model.types import LABEL, TYPE
from .table import Table

ID, START, END, IGNORE = ":ID", ":START_ID", ":END_ID", ":IGNORE"
DATES = ("date", "datetime", "localdatetime")

_ROLES = "ID|START_ID|END_ID|LABEL|TYPE|IGNORE"
_TYPES = "|".join(
    [*DATES, "int|long|short|byte|float|double|boolean|char|string|time|localtime|duration|point"]
)
# After a name, `label` and `type` are as likely to be RDF's: `rdfs:label`.
_STATED = re.compile(
    rf"(?P<name>.*?):(?:(?P<role>{_ROLES}|(?<=^:)(?i:{_ROLES})|(?i:start_id|end_id))(?:\((?P<space>.*)\))?"
    rf"|(?P<type>(?i:{_TYPES}))(?P<array>\[\])?)\s*(?P<options>\{{.*\}})?"
)
_LABEL_OPTION = re.compile(r"""[{,]\s*label\s*:\s*['"`]?([^,}'"`]+)""")
# A heading that marks a dialect (APOC, Neptune, TinkerPop), and that dialect's names for Neo4j's.
_DIALECTS = {
    "_labels": {"_id": ID, "_labels": LABEL},
    "_labels:label": {"_id:id": ID, "_labels:label": LABEL},
    "_start": {"_start": START, "_end": END, "_type": TYPE},
    "_start:id": {"_start:id": START, "_end:id": END, "_type:label": TYPE},
    "~id": {"~id": ID, "~label": LABEL},
    "~from": {"~id": "id", "~from": START, "~to": END, "~label": TYPE},
    "labelV": {"labelV": LABEL},
    "labelE": {"labelE": TYPE},
}
_LDBC_END = re.compile(r"[A-Z][A-Za-z]{2,}\.id")


def as_neo4j_writes(headings: Sequence[str]) -> list[str]:
    """The headings of any graph database's export, in the form of Neo4j's import tool.

    >>> as_neo4j_writes(["Person.id", "Place.id", "since"])
    [':START_ID(Person)', ':END_ID(Place)', 'since']
    """
    aliases = {
        old: new for mark, names in _DIALECTS.items() if mark in headings for old, new in names.items()
    }
    found = [aliases.get(heading, heading) for heading in headings]
    ends = [place for place, heading in enumerate(headings) if _LDBC_END.fullmatch(heading)]
    for place, role in zip(ends, (START, END), strict=True) if len(ends) == 2 else ():
        found[place] = f"{role}({headings[place].removesuffix('.id')})"
    return found


def bare(headings: Sequence[str]) -> list[str]:
    """Each heading as Neo4j's name for its role, or else without its type.

    >>> bare(["personId:ID(Person)", "born:int", "_labels", "name"])
    [':ID', 'born', ':LABEL', 'name']
    """

    def without_type(heading: str) -> str:
        part = _STATED.fullmatch(heading) if ":" in heading else None
        if part is None:
            return heading
        return f":{part['role'].upper()}" if part["role"] else part["name"]

    return list(map(without_type, as_neo4j_writes(headings)))


def as_stated(table: Table) -> Table:
    """The table under bare headings, with what they stated in `declared`."""
    headings, names = as_neo4j_writes(table.columns), bare(table.columns)
    if names == table.columns:
        return table
    columns: dict[str, pl.Series] = {}
    labels: list[pl.Series | pl.Expr] = []
    declared = dict(table.declared)
    for heading, name, cells in zip(headings, names, table.frame, strict=True):
        if name == LABEL:
            labels.append(cells.alias(str(len(labels))))
        if name in (LABEL, IGNORE):
            continue
        if name in columns:
            raise InputError(f"{table.origin}: two columns stand for {name!r}. Rename or remove one.")
        part = _STATED.fullmatch(heading)
        if part and (stated := part["space"] or ("string" if part["array"] else part["type"])):
            declared[name] = stated if part["role"] else stated.lower()
        if declared.get(name) == "boolean" and cells.dtype == pl.String:
            cells = cells.str.to_lowercase() == "true"
        columns[name] = cells
        if part and name == ID and part["name"] not in ("", "id", *names):
            columns[part["name"]] = cells
        if part and name == ID and (label := _LABEL_OPTION.search(part["options"] or "")):
            labels.append(pl.lit(label[1].strip()))
    frame = pl.DataFrame(columns)
    if labels:
        frame = frame.with_columns(pl.concat_str(labels, separator=";", ignore_nulls=True).alias(LABEL))
    return replace(table, frame=frame, declared=declared)
