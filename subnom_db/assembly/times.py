"""Dates and times as people and spreadsheets write them."""

import polars as pl

# How dates start, and what that can mean. A year of two digits is never clear.
_DAYS = {
    r"^\d{4}\D": ["%Y-%m-%d", "%Y/%m/%d"],
    r"^\d\d?\W+\w+\W+\d{4}": ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y"],
    r"^\D+\d\d?, \d{4}": ["%B %d, %Y"],
}
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %H:%M", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]


def unix_microseconds(cells: pl.Series) -> pl.Series | None:
    """In UTC where no zone is given. None unless all cells fit one form, with day and month clear.

    >>> unix_microseconds(pl.Series(["13/01/1970", "02/01/1970"])).to_list()
    [1036800000000, 86400000000]
    >>> unix_microseconds(pl.Series(["02/01/1970"]))
    """
    cells = cells.str.replace(r" ?UTC$|\[.*\]$", "").str.replace(r"(\d)T(\d)", "${1} ${2}")
    readings = [
        _parsed(cells, day)
        for start, days in _DAYS.items()
        if cells.str.contains(start).all()
        for day in days
    ]
    whole = [times for times in readings if times.null_count() == cells.null_count()]
    return whole[0] if whole and whole[0].equals(whole[-1]) else None


def _parsed(cells: pl.Series, day: str) -> pl.Series:
    times = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
    for clock in _CLOCKS:
        if times.null_count() > cells.null_count():
            times = times.fill_null(cells.str.to_datetime(day + clock, strict=False).dt.epoch("us"))
    return times
