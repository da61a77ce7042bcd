"""Import verdicts from a table, all or none."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from typing import Any

from ...model.errors import InputError, LimitError, SubnomError
from ...model.limits import MAX_VERDICTS
from ...store.connection import Store
from ...store.verdicts import Log, LogEntry, subject_key
from .session import Session, open_session
from .subjects import Bearing
from .verdicts import extended, new_entry, reviewer_name

_HEADINGS = {
    "vertex": ("vertex", "vertex_id", "node", "node_id"),
    "block": ("block",),
    "partner": ("partner",),
    "answer": ("answer", "verdict"),
    "reviewer": ("reviewer",),
    "note": ("note", "notes", "comment"),
    "time": ("time",),
    "current": ("current",),
}


def import_verdicts(
    store: Store,
    query: str,
    table: str | PathLike[str] | Iterable[Mapping[str, Any]],
    *,
    reviewer: str | None = None,
) -> int:
    """Record a table's verdicts in one transaction, all or none.

    Answers that are already in force are skipped, so importing a table twice counts it once.

    Parameters
    ----------
    query
        The stored query's id.
    table
        A CSV, workbook or Parquet file, or a list of dicts. It has the columns `answer` and `vertex` or
        `block`, and may have `partner`, `reviewer`, `note` and `time`. What `subnom verdicts` prints is such
        a table.
    reviewer
        Who gave the answers that name nobody. By default the login name.

    Returns
    -------
    int
        How many verdicts were new.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> db.import_verdicts(query, [{"block": "region_01", "answer": "no"}], reviewer="bob")
    1
    """
    session = open_session(store, query)
    rows = [(place, row) for place, row in _rows(table) if _holds_an_answer(row)]
    found = session.vertices(row["vertex"] for _, row in rows if "vertex" in row)
    entries = []
    for place, row in rows:
        with _blaming(place):
            name = reviewer_name(row.get("reviewer", reviewer))
            bearing = _bearing(session, row, found)
            entry = new_entry(
                session, bearing, row["answer"], name, row.get("note", ""), None, row.get("partner")
            )
            if "time" in row:
                entry = entry._replace(verdict=replace(entry.verdict, time=_in_utc(row["time"])))
            entries.append(entry)
    final = {subject_key(entry.verdict): _content(entry) for entry in entries}
    ids = {entry.verdict.id for entry in entries}

    def add(log: Log) -> Log:
        if any(entry.verdict.id in ids for entry in log.entries):
            return log
        held = {subject_key(entry.verdict): _content(entry) for entry in log.in_force.values()}
        differing = {key for key, content in final.items() if held.get(key) != content}
        return extended(log, [entry for entry in entries if subject_key(entry.verdict) in differing])

    return sum(entry.verdict.id in ids for entry in session.write(add).log.entries)


def _rows(table: str | PathLike[str] | Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its filled cells under the standard headings."""
    if isinstance(table, str | PathLike):
        from ...loaders.graphs import read_table

        read = read_table(table, ["id", *(name for names in _HEADINGS.values() for name in names)])
        origin, place = read.origin, read.place
        cells = zip(*(read.text(column) for column in read.columns), strict=True)
        given: Iterable[Mapping[str, Any]] = (dict(zip(read.columns, row, strict=True)) for row in cells)
    else:
        origin, place, given = "The table", lambda row: f"Row {row + 1}", table
    for number, row in enumerate(given):
        if number >= MAX_VERDICTS:
            raise LimitError(f"A query can have at most {MAX_VERDICTS:,} verdicts.")
        by_heading = {"_".join(str(name).lower().split()): cell for name, cell in row.items()}
        columns = {
            standard: by_heading[next(name for name in names if name in by_heading)]
            for standard, names in _HEADINGS.items()
            if not by_heading.keys().isdisjoint(names)
        }
        if "id" in by_heading and "vertex" not in columns:
            if "block" not in columns:
                columns["vertex"] = by_heading["id"]
            elif str(by_heading["id"]) not in (str(number), str(number + 1)):
                raise InputError(
                    f"{place(number)}: beside a block, the id {by_heading['id']!r} could be a vertex or only "
                    "the row's. Call that column vertex, or remove it."
                )
        if "answer" not in columns or columns.keys().isdisjoint(["vertex", "block"]):
            raise InputError(
                f"{origin} needs the columns answer, and vertex or block. It has: {', '.join(map(str, row))}."
            )
        filled = {
            name: str(cell) for name, cell in columns.items() if cell not in (None, "") and cell == cell
        }
        yield place(number), filled


def _holds_an_answer(row: Mapping[str, str]) -> bool:
    """Not a row that is still to be judged, nor history."""
    return row.get("answer", "undo") != "undo" and row.get("current", "").lower() not in ("false", "no", "0")


def _bearing(session: Session, row: Mapping[str, str], found: Mapping[str, Bearing]) -> Bearing:
    if "vertex" in row:
        return found.get(row["vertex"]) or session.bearing(row["vertex"])
    if "block" in row:
        return session.bearing(row["block"], block=True)
    raise InputError("The answer names no vertex and no block.")


def _content(entry: LogEntry) -> tuple[str, str, str | None]:
    return entry.verdict.answer, entry.verdict.note, entry.verdict.partner


def _in_utc(text: str) -> str:
    try:
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r} is not a time such as 2025-03-31 14:05. Fix or remove the column."
        ) from None


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except SubnomError as error:
        raise type(error)(f"{place}: {error} Nothing was imported.") from None
