"""Import verdicts from a table, all or none."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any

from ...model.errors import InputError, LimitError, SubnomError
from ...model.limits import MAX_VERDICTS
from ...store.connection import Store
from ...store.verdicts import Log, LogEntry, subject_key
from .session import Session, open_session
from .subjects import Bearing
from .verdicts import extended, new_entry, reviewer_name

if TYPE_CHECKING:
    from ...assembly.table import Table

_COLUMNS = {
    "vertex": ("vertex_id", "node", "node_id"),
    "answer": ("verdict",),
    "note": ("notes", "comment"),
    **dict.fromkeys(["id", "block", "partner", "reviewer", "time", "current"], ()),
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
                entry = entry._replace(verdict=replace(entry.verdict, time=row["time"]))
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


def _rows(given: Any) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its filled cells under the standard headings."""
    from ...loaders.small_tables import lacking, read_table

    table = read_table(given, _COLUMNS)
    if table.frame.height > MAX_VERDICTS:
        raise LimitError(f"A query can have at most {MAX_VERDICTS:,} verdicts.")
    columns = {name: table.text(name).to_list() for name in _COLUMNS if name in table.columns}
    if (ids := columns.pop("id", None)) is not None and "vertex" not in columns:
        if "block" not in columns:
            columns["vertex"] = ids
        else:
            _check_row_numbers(table, ids)
    if table.columns and ("answer" not in columns or columns.keys().isdisjoint(["vertex", "block"])):
        raise lacking(table, "answer, and vertex or block")
    if any(columns.get("time", ())):
        columns["time"] = _times_in_utc(table)
    for row, cells in enumerate(zip(*columns.values(), strict=True)):
        yield table.place(row), {name: cell for name, cell in zip(columns, cells, strict=True) if cell}


def _check_row_numbers(table: "Table", ids: list[str]) -> None:
    for row, cell in enumerate(ids):
        if cell not in (str(row), str(row + 1)):
            raise InputError(
                f"{table.place(row)}: beside a block, the id {cell!r} could be a vertex or only the row's. "
                "Call that column vertex, or remove it."
            )


def _times_in_utc(table: "Table") -> list[str | None]:
    from ...assembly.times import unix_microseconds

    cells = table.text("time")
    if (times := unix_microseconds(cells)) is None:
        filled = cells.is_not_null().arg_true()
        row = next((row for row in filled if unix_microseconds(cells[row : row + 1]) is None), filled[0])
        raise InputError(
            f"{table.place(row)}: {cells[row]!r} is not a time whose day and month are clear. Write them all "
            "as 2025-03-31 14:05, or remove the column. Nothing was imported."
        )
    start = datetime.fromtimestamp(0, UTC)
    return [
        None if time is None else (start + timedelta(microseconds=time)).isoformat(timespec="microseconds")
        for time in times
    ]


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


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except SubnomError as error:
        raise type(error)(f"{place}: {error} Nothing was imported.") from None
