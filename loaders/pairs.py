"""A table of vertex ids that are known to correspond."""

from os import PathLike
from pathlib import Path

from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .formats import read_grid
from .source import Source

_HEADINGS = ["vertex", "partner"]


def read_vertex_pairs(path: str | PathLike[str]) -> list[tuple[str, str]]:
    """The columns `vertex` and `partner`, or the only two. Other headings come back as the first pair."""
    grid = read_grid(Source.read(Path(path)), ReadOptions(), lambda cells: False)
    rows = list(zip(*(grid.text(column) for column in grid.columns), strict=True))
    headings = [str(cell).strip().casefold() for cell in (grid.columns if grid.typed else rows[0])]
    if set(_HEADINGS) <= set(headings):
        first, second = map(headings.index, _HEADINGS)
        # An alignment's own output has rows with no partner.
        return [(row[first], row[second]) for row in rows[not grid.typed :] if row[first] and row[second]]
    if len(headings) != 2:
        raise InputError(f"{grid.origin} needs the columns vertex and partner, or just two columns.")
    for number, row in enumerate(rows):
        if not all(row):
            raise InputError(f"{grid.place(number)}: a pair needs two vertex ids.")
    return rows
