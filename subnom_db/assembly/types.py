"""The columns that give vertices and edges their types, edges their times and vertices their captions."""

import numpy as np
import polars as pl

from ..model.arrays import Column, FloatArray, object_array
from ..model.errors import InputError
from ..model.reading import ReadOptions
from ..model.text import listed
from ..model.types import Types, parse_labels
from . import names
from .headings import DATES
from .ids import places_in
from .roles import holds_times
from .table import Table
from .times import unix_microseconds

_FEW_VALUES = 20


def chosen_column(table: Table, asked: str | None, default: str | None, option: str) -> str | None:
    """The column that `option` names; `default` if it names none and the table has that."""
    if asked is None:
        return default if default in table.columns else None
    return None if asked == "none" else table.find(asked, option)


def types_from(cells: pl.Series, *, several: bool) -> Types | None:
    """With `several`, a cell can list labels, as in `Person;Officer`. An empty cell has none."""
    if cells.null_count() == len(cells):
        return None
    cells = cells.fill_null("")
    distinct = cells.unique()
    types = Types.of(parse_labels(text) if several else filter(None, [text]) for text in distinct)
    return types.take(places_in(distinct, cells))


def types_note(kind: str, types: Types, origin: str) -> str:
    counts = np.bincount(types.codes, minlength=len(types.labels))
    used = [":".join(types.labels[code]) or "(none)" for code in np.argsort(-counts, kind="stable")]
    more = [f"{len(used) - 5:,} more"] if len(used) > 6 else used[5:]
    note = f"{kind} types come from {origin}: {listed([*used[:5], *more])}."
    spellings: dict[str, list[str]] = {}
    for label in sorted({label for labels in types.labels for label in labels}):
        spellings.setdefault(names.plain(label) or label, []).append(label)
    alike = [
        f" {listed(each)} are different types, as they are in Neo4j."
        for each in spellings.values()
        if each[1:]
    ]
    return note + "".join(alike[:3])


def suggest_types(table: Table, option: str, but: tuple[str | None, ...] = ()) -> list[str]:
    """A note on the columns that look like types: by their heading, or by holding a few words."""
    likely = []
    for column in (name for name in table.columns if name not in but):
        values = table.sample(column, 1000)
        repeated = values.n_unique() > 1 and values.is_duplicated().any()
        words = values.cast(pl.Float64, strict=False).null_count() == len(values)
        if repeated and (names.is_type(column) or (words and values.n_unique() <= _FEW_VALUES)):
            likely.append(column)
    likely.sort(key=lambda column: not names.is_type(column))
    choices = " or ".join(f"`{option}={column}`" for column in likely[:3])
    return [f"To tell {option.partition('_')[0]} types apart, set {choices}."] if likely else []


def edge_times(table: Table, options: ReadOptions, but: str | None) -> tuple[str, FloatArray | None] | None:
    """The column of times, and those as numbers: None if it holds text that is no clear date."""
    columns = [name for name in table.columns if name != but]
    usual = (
        next((name for name in columns if table.declared.get(name) in DATES), None)
        or next((name for name in columns if table.frame[name].dtype in (pl.Date, pl.Datetime)), None)
        or next((name for name in columns if f"{name}_seconds" in columns), None)
        or names.first_present(names.TIME, columns)
    )
    if usual is None:
        timed = [name for name in columns if holds_times(table, name, years=names.are_placeholders([name]))]
        usual = timed[0] if len(timed) == 1 and not names.is_id(timed[0]) else None
    column = chosen_column(table, options.time, usual, "time")
    if column is None or table.frame[column].null_count() == table.frame.height:
        return None
    try:
        return column, table.numbers(column).astype(np.float64)
    except InputError:
        microseconds = unix_microseconds(table.text(column))
    seconds = None if microseconds is None else (microseconds / 1e6).to_numpy()
    if seconds is None and options.time is not None:
        raise InputError(
            f"{table.origin}: {column!r} holds neither numbers nor dates whose day and month are clear. "
            "Write them as 2025-03-31 14:05."
        )
    return column, seconds


def captions(table: Table, properties: dict[str, Column], asked: str | None) -> tuple[str, Column] | None:
    """The name and values of the column by which people know a vertex. Each type may have its own."""
    if asked is not None:
        column = chosen_column(table, asked, None, "caption")
        return None if column is None else (column, properties[column])
    texts = [name for name in table.columns if properties[name].dtype == object]
    found: list[pl.Series] = []
    given, family = (names.first_present(usual, texts) for usual in (names.GIVEN_NAME, names.FAMILY_NAME))
    if given and family and "caption" not in properties:
        # First names repeat, so only the whole name tells people apart. Other types follow below.
        whole = table.text(given) + " " + table.text(family)
        found += [whole.alias("caption")] if whole.count() else []
    for column in names.caption_columns(texts):
        cells = table.text(column)
        # A column that most vertices share with others names their group.
        least = cells.count() - 1 if names.plain(column) in names.REGION else cells.count() / 2
        adds = not found or (cells.is_not_null() & found[-1].is_null()).any()
        if adds and cells.drop_nulls().n_unique() > least:
            found.append(found[-1].fill_null(cells) if found else cells)
    if found and "caption" not in properties and (len(found) > 1 or found[0].name == "caption"):
        return "caption", object_array(found[-1].to_list())
    return (found[0].name, properties[found[0].name]) if found else None
