"""A table that knows where it came from, and reads its cells as ids, numbers or properties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from ..model.arrays import BoolArray, Column, FloatArray, IntArray
from ..model.columns import LARGEST_EXACT
from ..model.errors import InputError
from ..model.text import counted
from .cells import to_column, to_series, to_text
from .names import by_plain_name, plain

_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!"]
_MISSING = ["", "na", "nan", "n/a", "null", "none", *_SPREADSHEET_ERRORS]
_GROUPING = r"[ '\u00a0\u202f’]"
_NUMBER = {
    mark: rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{other}]|{_GROUPING})\d{{3}})+)"
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    for mark, other in (".,", ",.")
}
# Leading zeros, a plus sign or more digits than a float holds make it a code, not a quantity.
_CODE = r"^(?:-?0\d|\+|-?\d{16,}$)"


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    origin: str
    """The file or object, as messages name it."""
    lines: IntArray | None = None
    """Each row's place in the origin. By default rows count from 1."""
    unit: str = "row"
    typed: bool = True
    """Whether the origin has types of its own, so that text is meant as text."""
    decimal: str | None = None
    """The decimal mark, when the user gave it."""
    semicolons: bool = False
    declared: Mapping[str, str] = field(default_factory=dict)
    """What headings stated: a column's type, or for a column of ids their id space."""
    missing: str | None = None
    """A word that stands for an empty cell, except among ids."""
    skipped: int = 0
    """How many lines of the origin are neither the header nor a row."""

    def __post_init__(self) -> None:
        # Polars would take these names for patterns.
        if patterns := [name for name in self.columns if name == "*" or name[:1] + name[-1:] == "^$"]:
            frame = self.frame.clone()
            frame.columns = [f"{name} " if name in patterns else name for name in self.columns]
            object.__setattr__(self, "frame", frame)

    @classmethod
    def of(cls, columns: Mapping[str, Any], origin: str, unit: str = "row") -> "Table":
        """From columns of Python values, which may be missing or of mixed types."""
        series = [to_series(str(name), values) for name, values in columns.items()]
        return cls(pl.DataFrame(series), origin, unit=unit)

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, Any]], origin: str, unit: str = "row") -> "Table":
        """From a dict for each row, which may lack some of the columns."""
        columns = dict.fromkeys(name for row in rows for name in row)
        return cls.of({name: [row.get(name) for row in rows] for name in columns}, origin, unit)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @property
    def notes(self) -> list[str]:
        if not self.skipped:
            return []
        what = "titles, remarks, totals, repeats or blanks"
        return [f"Skipped {counted(self.skipped, self.unit)} of {self.origin}: {what}."]

    def place(self, row: int) -> str:
        return f"{self.origin}, {self.unit} {row + 1 if self.lines is None else self.lines[row]}"

    def keep(self, rows: BoolArray) -> "Table":
        if rows.all():
            return self
        lines = np.arange(1, len(rows) + 1) if self.lines is None else self.lines
        skipped = self.skipped + int(np.count_nonzero(~rows))
        return replace(self, frame=self.frame.filter(pl.Series(rows)), lines=lines[rows], skipped=skipped)

    def without(self, *columns: str | None) -> "Table":
        return replace(self, frame=self.frame.drop(name for name in columns if name))

    def sample(self, column: str, count: int) -> pl.Series:
        """About `count` of a column's filled cells as text, from all over it."""
        cells = self.frame[column]
        spread = cells.gather_every(len(cells) // count + 1).to_frame()
        return replace(self, frame=spread).text(column).drop_nulls()

    def find(self, name: str, option: str) -> str:
        """The column that the user means by `name`, in whatever case."""
        found = name if name in self.columns else by_plain_name(self.columns).get(plain(name))
        if found is None:
            raise self.lacks(f"column {name!r}", f"`{option}`")
        return found

    def lacks(self, what: str, option: str) -> InputError:
        shown = ", ".join(self.columns[:30]) or "none"
        return InputError(f"{self.origin} has no {what}. Its columns are: {shown}. Choose with {option}.")

    def text(self, column: str) -> pl.Series:
        """A column as names: 7.0 is `7`, and an empty cell is null."""
        cells = self.frame[column]
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            whole = (cells == cells.round()) & (cells.abs() < LARGEST_EXACT)
            if whole.all():
                return cells.cast(pl.Int64).cast(pl.String)
            return cells.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, cells.cast(pl.String))
        cells = self._without_missing(to_text(cells))
        return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells

    def ids(self, column: str) -> pl.Series:
        """A column of vertex ids, as text or integers, none of them missing."""
        cells = self.frame[column]
        if cells.dtype.is_float() and (large := cells.fill_nan(None).abs() >= LARGEST_EXACT).any():
            raise InputError(
                f"{self.place(large.arg_true()[0])}: the id in {column!r} is held as a decimal number, "
                "which has lost its last digits. Save the ids as text."
            )
        ids = cells if cells.dtype.is_integer() else replace(self, missing=None).text(column)
        if ids.has_nulls():
            raise InputError(
                f"{self.place(ids.is_null().arg_true()[0])}: {column!r} is empty, but must name a vertex. "
                "Fill it in or remove the row."
            )
        return ids

    def numbers(self, column: str, advice: str = "") -> FloatArray:
        """A column that must hold numbers, with NaN where one is missing."""
        numbers, wrong = self._parse(column)
        if wrong is not None:
            cell = str(self.frame[column][wrong])[:60]
            raise InputError(f"{self.place(wrong)}: {cell!r} in {column!r} is not a number. {advice}".strip())
        return numbers.to_numpy()

    def properties(self) -> dict[str, Column]:
        """The columns, as numbers wherever that loses nothing."""
        return {name: self._property(name) for name in self.columns}

    def notes_on(self, properties: Mapping[str, Column]) -> list[str]:
        """Where `properties`, as read from this table, met something else among a column's numbers."""
        notes = []
        for name in () if self.typed else properties.keys() & set(self.columns) - self.declared.keys():
            cells, column = self.frame[name], properties[name]
            if cells.dtype != pl.String:
                continue
            if column.dtype == float and np.isnan(column).sum() > cells.null_count():
                odd, outcome = cells.str.starts_with("#"), "Such errors are read as empty."
            elif column.dtype == object and _mostly_numbers(self.sample(name, 200)):
                odd = cells.is_not_null() & cells.cast(pl.Float64, strict=False).is_null()
                outcome = "So the whole column is text. Empty that cell to have numbers."
            else:
                continue
            for row in odd.arg_true()[:1]:
                notes.append(f"{self.place(row)}: {cells[row][:60]!r} in {name!r} is no number. {outcome}")
        return sorted(notes)

    def _property(self, column: str) -> Column:
        cells = self.frame[column]
        if cells.dtype == pl.String and not self.typed and self.declared.get(column) != "string":
            cells = self._as_quantities(column)
        return to_column(self._without_missing(cells) if cells.dtype == pl.String else cells)

    def _without_missing(self, cells: pl.Series) -> pl.Series:
        if self.missing is None:
            return cells
        rest = cells.replace(self.missing, None)
        # Among codes of two letters, NA is North America or Namibia.
        return cells if rest.count() and rest.str.contains("^[A-Z]{2}$").all() else rest

    def _as_quantities(self, column: str) -> pl.Series:
        cells = self.frame[column]
        try:
            numbers, wrong = self._parse(column)
        except InputError:
            return cells
        if wrong is not None or not numbers.is_finite().any() or cells.str.contains(_CODE).any():
            return cells
        integers = cells.cast(pl.Int64, strict=False)
        return numbers if integers.has_nulls() else integers

    def _parse(self, column: str) -> tuple[pl.Series, int | None]:
        """The numbers in a column, and the first row that holds something else."""
        cells = self.frame[column]
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return cells.cast(pl.Float64), None
        cells = to_text(cells)
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count() and not self.semicolons and self.decimal != ",":
            return numbers, None
        cells = cells.str.strip_chars().str.replace("−", "-", literal=True)
        cells = cells.set(cells.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
        misfits = {mark: (~cells.str.contains(_NUMBER[mark])).arg_true() for mark in self.decimal or _NUMBER}
        fitting = [mark for mark, rows in misfits.items() if rows.is_empty()]
        if not fitting:
            return numbers, int(min(misfits.values(), key=len)[0])
        if len(fitting) == 2:
            # A comma is decimal beside semicolons, and a point elsewhere. The other mark could be either.
            unsure = cells.str.contains("." if self.semicolons else ",", literal=True).arg_true()
            if not unsure.is_empty():
                raise InputError(
                    f"{self.place(unsure[0])}: {cells[unsure[0]]!r} in {column!r} could hold a decimal mark "
                    "or a thousands separator. Name the decimal mark with `decimal=.` or `decimal=,`"
                )
            fitting = ["," if self.semicolons else "."]
        digits = cells.str.replace_all(rf"[^\deE+\-{fitting[0]}]", "").str.replace(",", ".", literal=True)
        numbers = digits.cast(pl.Float64, strict=False)
        wrong = (numbers.is_null() & cells.is_not_null()).arg_true()
        return numbers, None if wrong.is_empty() else int(wrong[0])


def _mostly_numbers(cells: pl.Series) -> bool:
    return 2 * cells.cast(pl.Float64, strict=False).count() > len(cells)
