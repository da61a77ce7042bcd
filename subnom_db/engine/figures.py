"""Figures that need no display, show any text literally and are saved whole or not at all."""

import warnings
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from ..model.errors import InputError
from ..model.files import writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg")
# matplotlib's settings and font cache are shared by all threads.
_rendering = Lock()


def new_figure(width: float = 7.0, height: float = 4.5) -> "Figure":
    """An empty figure of that many inches, which lays itself out when it is rendered."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=150, layout="constrained")


def picture_format(path: Path) -> str:
    """The format that the suffix asks for. Call it before long work, to refuse a wrong name early."""
    suffix = path.suffix.lower().lstrip(".")
    if suffix not in _FORMATS:
        raise InputError(f"A picture's name must end in .png or .svg; got {path.name!r}.")
    return suffix


def figure_bytes(figure: "Figure", file_format: str) -> bytes:
    """The figure as "png" or "svg": the same bytes for the same figure."""
    from matplotlib import rc_context

    buffer = BytesIO()
    with (
        _rendering,
        rc_context({"svg.fonttype": "none", "svg.hashsalt": "subnom"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        _make_text_literal(figure)
        figure.savefig(buffer, format=file_format, metadata={"Date": None})
    return buffer.getvalue()


def figure_svg(figure: "Figure") -> str:
    return figure_bytes(figure, "svg").decode()


def save_figure(figure: "Figure", path: Path) -> None:
    data = figure_bytes(figure, picture_format(path))
    with writing(path, replace=True) as (draft,):
        draft.write_bytes(data)


def _make_text_literal(figure: "Figure") -> None:
    from matplotlib.text import Text

    # A log axis writes its own labels as mathtext.
    powers = {
        id(label)
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        if axis.get_scale() != "linear"
        for label in axis.get_ticklabels(which="both")
    }
    for text in figure.findobj(Text):
        if id(text) not in powers:
            text.set_parse_math(False)
            # XML cannot hold control characters.
            text.set_text("".join(c if c.isprintable() or c == "\n" else " " for c in text.get_text()))
