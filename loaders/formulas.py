"""Text that a spreadsheet would run as a formula gets an apostrophe in CSV, and loses it when read back."""

import polars as pl

from subnom_db.model.text import FORMULA, SIGNED_NUMBER


def escape_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """`for_spreadsheet`, for whole columns."""
    text = pl.col(pl.String)
    risky = text.str.contains(f"^{FORMULA}") & ~text.str.contains(f"^{SIGNED_NUMBER}$")
    return frame.with_columns(pl.when(risky).then(text.str.replace("^", "'")).otherwise(text).name.keep())


def unescape_cells(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'({FORMULA})", "${1}"))
