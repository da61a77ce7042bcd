"""Headings that state a column's role or type, as graph databases write them: `:START_ID(Person)`."""

import re
from dataclasses import replace

import polars as pl

from ..model.errors import InputError
from ..model.types import LABEL, TYPE
from .table import Table

ID, START, END = ":ID", ":START_ID", ":END_ID"
DATES = ("date", "datetime", "localdatetime")

_ROLES = "ID|START_ID|END_ID|LABEL|TYPE|IGNORE"
_TYPES = "|".join(
    [*DATES, "int|long|short|byte|float|double|boolean|char|string|time|localtime|duration|point"]
)
# After a name, `label` and `type` are as likely to be RDF's: `rdfs:label`.
_STATED = re.compile(
    rf"(?P<name>.*?):(?:(?P<role>{_ROLES}|(?<=^:)(?i:{_ROLES})|(?i:start_id|end_id))(?:\((?P<space>.*)\))?"
    rf"|(?P<type>(?i:{_TYPES}))(?P<array>\[\])?)\s*(?:\{{.*\}})?"
)
# A heading that marks a dialect (APOC, Neptune, TinkerPop), and that dialect's names for Neo4j's.
_DIALECTS = {
    "_labels": {"_id": ID, "_labels": LABEL},
    "_start": {"_start": START, "_end": END, "_type": TYPE},
    "~id": {"~id": ID, "~label": LABEL},
    "~from": {"~id": "id", "~from": START, "~to": END, "~label": TYPE},
    "labelV": {"labelV": LABEL},
    "labelE": {"labelE": TYPE},
}


def bare(headings: list[str]) -> list[str]:
    """Each heading as Neo4j's name for its role, or else without its type.

    >>> bare(["personId:ID(Person)", "born:int", "_labels", "name"])
    [':ID', 'born', ':LABEL', 'name']
    """
    aliases = {
        old: new for mark, names in _DIALECTS.items() if mark in headings for old, new in names.items()
    }
    parts = [_STATED.fullmatch(heading) if ":" in heading else None for heading in headings]
    return [
        aliases.get(heading, heading)
        if not part
        else f":{part['role'].upper()}"
        if part["role"]
        else part["name"]
        for heading, part in zip(headings, parts, strict=True)
    ]


def as_stated(table: Table) -> Table:
    """The table under bare headings, with what they stated in `declared`."""
    names = bare(table.columns)
    if names == table.columns:
        return table
    columns: dict[str, pl.Series] = {}
    declared = dict(table.declared)
    for name, cells in zip(names, table.frame, strict=True):
        if name == ":IGNORE":
            continue
        if name in columns:
            raise InputError(f"{table.origin}: two columns stand for {name!r}. Rename or remove one.")
        part = _STATED.fullmatch(cells.name)
        if part and (stated := part["space"] or ("string" if part["array"] else part["type"])):
            declared[name] = stated if part["role"] else stated.lower()
        if declared.get(name) == "boolean" and cells.dtype == pl.String:
            cells = cells.str.to_lowercase() == "true"
        columns[name] = cells
        if part and name == ID and part["name"] not in ("", "id", *names):
            columns[part["name"]] = cells
    return replace(table, frame=pl.DataFrame(columns), declared=declared)
