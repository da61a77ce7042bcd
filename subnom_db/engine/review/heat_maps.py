"""Heat maps of Theorem 2.1's relative loss, like Figures 2 and 3 of the paper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...model.errors import LimitError
from ...model.limits import MAX_PANELS
from ..figures import new_figure
from .theorem import relative_loss

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_PANEL_INCHES = 3.2


def heat_maps(ties: int, p: Sequence[float], q: Sequence[float], candidates: int | None = None) -> "Figure":
    """A row for each p and a column for each q, cut off at 1. A single pair is also shown uncut."""
    from matplotlib.colors import TwoSlopeNorm

    if not 0 < len(p) * len(q) <= MAX_PANELS:
        raise LimitError(f"A picture holds from 1 to {MAX_PANELS} pairs of error rates.")
    panels = [(f"p = {a:g}, q = {b:g}", relative_loss(ties, a, b, candidates), 1.0) for a in p for b in q]
    single = len(panels) == 1
    if single:
        title, loss, _ = panels[0]
        panels = [(title, loss, max(1.0, float(loss.max()))), (f"{title}, cut off at 1", loss, 1.0)]
    columns = 2 if single else len(q)
    figure = new_figure(_PANEL_INCHES * columns + 1.8, _PANEL_INCHES * len(p) + 0.4)
    figure.suptitle(f"Relative loss among {ties} ties: red helps, blue harms")
    grid = list(np.ravel(figure.subplots(len(p), columns, sharex=True, sharey=True, squeeze=False)))
    for axes, (title, loss, most) in zip(grid, panels, strict=True):
        extent = (0.5, ties - 0.5, 0.5, ties - 0.5)
        image = axes.imshow(loss, cmap="RdBu", norm=TwoSlopeNorm(0, -1, most), origin="lower", extent=extent)
        axes.set(title=title, xlabel="questions, t", ylabel="list length, h")
        axes.label_outer()
        if single or axes is grid[-1]:
            figure.colorbar(image, ax=axes if single else grid, shrink=0.8)
    return figure
