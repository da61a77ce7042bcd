"""The hemisphere and region of a connectome's vertices, from columns or from their names."""

import polars as pl

from . import names
from .ids import respelled
from .table import Table

# `L_insula`, `insula.L`, `ctx-lh-insula`, `7Networks_LH_Vis_1`, `Left Thalamus`.
_SIDE_IN_NAME = r"(?i)^(?:(.*?)([-_. ]))??(lh|rh|left|right|l|r)(?:[-_. ]+(.*))?$"


def anatomy(table: Table, ids: pl.Series) -> tuple[dict[str, pl.Series], list[str]]:
    """The levels that were found, top first, and notes on them."""
    side, region = (names.first_present(usual, table.columns) for usual in (names.HEMISPHERE, names.REGION))
    regions = {region: labels(table, region)} if region else {}
    if side:
        written = labels(table, side).replace("NA", None)
        sides = _side_names(written, default=written)
        notes = [f"The sides in {side!r} are named left and right."] if (sides != written).any() else []
        return {side: sides} | regions, notes
    texts = [name for name in table.columns if table.frame[name].dtype == pl.String]
    for column in [*regions, None, *texts]:
        whole = ids if column is None else labels(table, column)
        before, mark, token, after = whole.str.extract_groups(_SIDE_IN_NAME).struct.unnest()
        sides = _side_names(token, default=None)
        if sides.drop_nulls().n_unique() == 2 and 2 * sides.count() >= len(sides):
            rest = (before + mark + after).fill_null(before).fill_null(after)
            if (column == region or not regions) and rest.count():
                regions = {region or "region": rest.fill_null(whole)}
            where = "the vertex ids" if column is None else repr(column)
            return {"hemisphere": sides} | regions, [f"The sides come from {where}."]
    advice = "No hemisphere or region column was found. Name columns with `nodes` and `levels`."
    return regions, [] if regions else [advice]


def labels(table: Table, column: str) -> pl.Series:
    """A column as the names of blocks."""
    return table.text(column) if table.typed else respelled(table.text(column))


def _side_names(written: pl.Series, default: pl.Series | None) -> pl.Series:
    return written.str.to_lowercase().replace_strict(names.SIDES, default=default, return_dtype=pl.String)
