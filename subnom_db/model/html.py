"""Results in notebooks: as tables, as data frames and as pictures."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    import polars as pl

_SHOWN_ROWS = 20


class Tabular:
    """A result whose `rows` make a data frame."""

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """Its rows as a pandas data frame."""
        try:
            import pandas as pd
        except ImportError:
            raise InputError("That needs pandas. Install it, or use `to_polars`.") from None
        return pd.DataFrame(self._frame_columns())

    def to_polars(self) -> "pl.DataFrame":
        """Its rows as a polars data frame."""
        import polars as pl

        return pl.DataFrame(self._frame_columns(), strict=False)

    def _frame_columns(self) -> dict[str, list[Any]]:
        rows = self.rows()
        return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def html_table(rows: Sequence[Mapping[str, Any]], caption: str) -> str:
    if len(rows) > _SHOWN_ROWS:
        caption += f" (first {_SHOWN_ROWS} of {len(rows):,})"
    head = "".join(f"<th>{escape(name)}</th>" for name in (rows[0] if rows else ()))
    body = "".join(f"<tr>{''.join(map(_cell, row.values()))}</tr>" for row in rows[:_SHOWN_ROWS])
    return f"<table><caption>{escape(caption)}</caption><thead><tr>{head}</tr></thead>{body}</table>"


def html_picture(svg: str, description: str) -> str:
    """As an image, so that nothing in it can act on the notebook."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" style="max-width: 100%">'


def _cell(value: Any) -> str:
    text = (
        f"{value:.3f}"
        if isinstance(value, float)
        else " ".join(map(str, value))
        if isinstance(value, tuple)
        else value
    )
    return f"<td>{escape('' if text is None else str(text))}</td>"
