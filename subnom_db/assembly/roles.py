"""Which columns of a table hold the ends and the weight of its edges.

A column has a role by option, else by its heading, else because no other column could have it.
"""

from itertools import combinations

import numpy as np
import polars as pl

from ..model.errors import InputError
from ..model.reading import ReadOptions
from ..model.types import TYPE
from . import names
from .table import Table

ENDS_ADVICE = "`source_column` and `target_column`"
CLEAR_LEAD = 3
"""A pair of columns is taken for the ends if it has this many times as much in common as any other."""
_SAMPLE_ROWS = 50_000
# Unix seconds and milliseconds from 1989 to 2039, and dates written as 20240131.
_TIME_RANGES = [(6e8, 2.2e9), (6e11, 2.2e12), (19000101, 21001231)]
_YEARS = (1900, 2100)


def end_columns(table: Table, options: ReadOptions) -> tuple[str, ...]:
    asked = {"source_column": options.source_column, "target_column": options.target_column}
    usual = _usual_ends(table)
    if usual is None and not all(asked.values()):
        usual = None if any(asked.values()) else _only_possible_ends(table, options)
        if usual is None:
            raise table.lacks("pair of columns that are clearly the ends of its edges", ENDS_ADVICE)
        usual = names.source_first(*usual)
    source, target = (
        table.find(name, option) if name else (usual or ())[end]
        for end, (option, name) in enumerate(asked.items())
    )
    if source == target:
        raise InputError(f"{table.origin}: {ENDS_ADVICE} must name two different columns.")
    return source, target


def _usual_ends(table: Table) -> tuple[str, ...] | None:
    """Columns of ids come before those that would merge some of their vertices, as names do."""
    first = names.first_group([*names.ENDS, *names.SHORT_ENDS], table.columns)
    ids = names.first_group(names.ID_ENDS, table.columns)
    if first is None or ids is None or ids == first or any(table.frame[end].has_nulls() for end in ids):
        return first
    return max(first, ids, key=lambda ends: pl.concat(map(table.text, ends)).n_unique())


def named_weight(table: Table, options: ReadOptions) -> str | None:
    if options.weight is not None:
        return None if options.weight == "none" else table.find(options.weight, "weight")
    # A heading such as "Weight (mm)" carries its unit.
    bare = {name.split("(")[0].split("[")[0]: name for name in reversed(table.columns)}
    found = names.first_present(names.WEIGHT, bare)
    if found is None:
        weighty = [name for name in bare if names.words(name)[-1:] == ["weight"]]
        return bare[weighty[0]] if len(weighty) == 1 and _has_numbers(table, bare[weighty[0]]) else None
    # A `value` can be a word. An amount such as $12 is meant as a weight, and is reported if it is no number.
    amounts = "weight" in names.plain(found) or _spread(table, bare[found]).str.contains(r"^\W*\d").any()
    return bare[found] if amounts else None


def only_possible_weight(table: Table, ends: tuple[str, ...], options: ReadOptions) -> str | None:
    """In a table with no usual headings, the one column of quantities."""
    last_end = max(map(table.columns.index, ends))
    quantities = [
        column
        for place, column in enumerate(table.columns)
        if column not in (*ends, options.edge_type, options.time)
        and _has_numbers(table, column)
        and not (names.is_time(column) or names.is_id(column) or names.is_type(column))
        and not holds_times(table, column, years=True)
        and not (_is_key(table, column) if place < last_end else _counts_rows(table, column, least=10))
    ]
    if len(quantities) > 1 and names.are_placeholders(table.columns):
        raise InputError(
            f"{table.origin} names no columns, and {' or '.join(quantities[:5])} could hold the weights. "
            f"Say which, as with `weight={quantities[0]}`, or set `weight=none`."
        )
    return quantities[0] if len(quantities) == 1 else None


def holds_times(table: Table, column: str, *, years: bool = False) -> bool:
    cells = _spread(table, column)
    if cells.is_empty() or cells.str.contains(r"^(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})(?:\b|T)").all():
        return not cells.is_empty()
    numbers = cells.cast(pl.Float64, strict=False).fill_null(0)
    return any(numbers.is_between(*span).all() for span in _TIME_RANGES + [_YEARS] * years)


def _only_possible_ends(table: Table, options: ReadOptions) -> tuple[str, ...] | None:
    taken = {names.plain(name) for name in (options.weight, options.edge_type, options.time) if name}
    columns = [name for name in table.columns if name != TYPE and names.plain(name) not in taken]
    columns = [name for name in columns if not is_row_number(table, name)]
    if names.are_placeholders(columns):
        return _unnamed_ends(table, columns)
    possible = [name for name in columns if _could_be_end(table, name)]
    if len(columns) > 2:
        possible = [name for name in possible if not names.is_type(name)]
    # The ids of two kinds of thing need have nothing in common.
    things = names.naming_things(possible)
    if len(things) == 2 and things == list(filter(names.is_id, possible)):
        return tuple(things)
    if len(possible) != 2:
        return _most_alike(table, possible) or (
            tuple(things) if len(things) == 2 and things == possible[:2] else None
        )
    if _likeness(table, *possible):
        return tuple(possible)
    numbers = [name for name in possible if _has_numbers(table, name)]
    if len(numbers) == 1 and not (names.is_id(numbers[0]) or numbers[0] in things):
        # Numbers beside names are more often said of them than linked to them.
        return None
    # A table of nodes has one column of ids, and a heading can hide the true end.
    doubtful = names.plain(possible[0]) in names.ID or _most_alike(table, columns) not in (
        None,
        tuple(possible),
    )
    return None if doubtful and len(things) < 2 else tuple(possible)


def _unnamed_ends(table: Table, columns: list[str]) -> tuple[str, ...] | None:
    """With no headings the ends come first, unless those columns hold something else."""
    first_two = tuple(columns[:2])
    if len(columns) < 3:
        return first_two if len(columns) == 2 else None
    possible = [name for name in columns if _could_be_end(table, name)]
    pair = tuple(possible) if len(possible) == 2 else _most_alike(table, possible)
    if pair and (pair == first_two or not any(_has_numbers(table, column) for column in pair)):
        return pair
    rival = pair is not None and _likeness(table, *pair) > 0.5 and not _likeness(table, *first_two)
    fits = tuple(possible[:2]) == first_two and not _counts_rows(table, columns[0], least=4)
    return first_two if fits and not rival else None


def _most_alike(table: Table, columns: list[str]) -> tuple[str, ...] | None:
    """The ends of edges draw on the same vertices, so they have more values in common than other columns."""
    values = {name: _values(table, name) for name in columns[:20]}
    overlaps = {(a, b): _overlap(values[a], values[b]) for a, b in combinations(values, 2)}
    scores = {pair: shared**2 / joint for pair, (shared, joint) in overlaps.items()}
    best = [pair for pair, score in scores.items() if CLEAR_LEAD * score >= max(scores.values())]
    if len(best) > 1 and not names.are_placeholders(columns):
        best = [pair for pair in best if names.are_paired(*pair)]
    if len(best) != 1:
        return None
    # Two columns of attributes can be alike too, but have fewer values than there are vertices.
    others = [name for name in values if name not in best[0] and not holds_times(table, name, years=True)]
    richer = (len(values[name]) >= overlaps[best[0]][1] and not _is_key(table, name) for name in others)
    return None if any(richer) else best[0]


def _likeness(table: Table, first: str, second: str) -> float:
    shared, joint = _overlap(_values(table, first), _values(table, second))
    return shared / joint


def _overlap(first: pl.Series, second: pl.Series) -> tuple[int, int]:
    """How many values both have, and how many either has."""
    shared = int(first.is_in(second.implode()).sum())
    return shared, max(len(first) + len(second) - shared, 1)


def _values(table: Table, column: str) -> pl.Series:
    return table.sample(column, _SAMPLE_ROWS).unique()


def is_row_number(table: Table, column: str) -> bool:
    """Whether the column only tells the rows apart: pandas' and R's first column, or an id of the edge."""
    others = [name for name in table.columns if name != column]
    unheaded = column == "column1" and "column2" not in others
    # Beside `parent_id`, `id` is a vertex.
    referred_to = names.plain(column) == "id" and sum(map(names.is_id, others)) == 1
    named = names.plain(column) in names.ROW_NUMBER and not referred_to
    return (unheaded or named) and len(others) > 1 and table.sample(column, _SAMPLE_ROWS).is_unique().all()


def _could_be_end(table: Table, column: str) -> bool:
    if names.is_quantity(column) or names.is_time(column):
        return False
    cells = _spread(table, column)
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return not (
        2 * table.frame[column].null_count() > table.frame.height
        or (not numbers.has_nulls() and ((numbers != numbers.round()) | (numbers < 0)).any())
        or (cells.str.to_lowercase().is_in(["true", "false"]).all(ignore_nulls=False) and len(cells) > 0)
        or holds_times(table, column)
    )


def _has_numbers(table: Table, column: str) -> bool:
    """In most cells. The others are reported when the column is read."""
    cells = _spread(table, column)
    return not cells.is_empty() and 2 * cells.str.contains(r"^[-+−]?[.,]?\d[\d.,eE+ -]*$").sum() >= len(cells)


def _is_key(table: Table, column: str) -> bool:
    cells = table.sample(column, _SAMPLE_ROWS)
    return cells.is_unique().all() and not cells.str.contains(r"^-?\d*[.,]\d+$").any()


def _counts_rows(table: Table, column: str, least: int) -> bool:
    """In any order, and from any number."""
    cells = table.frame[column]
    if len(cells) < least or not cells.head(1000).is_unique().all():
        return False
    numbers = table.text(column).cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and bool((np.diff(np.sort(numbers.to_numpy())) == 1).all())


def _spread(table: Table, column: str) -> pl.Series:
    return table.sample(column, 200)
