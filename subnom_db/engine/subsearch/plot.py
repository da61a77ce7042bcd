"""A picture of a cleaning: the cost during the search, and the adjacency matrix in the order found."""

from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import Sparse
from ...model.cleaning import Cleaning
from ...model.text import counted
from ..figures import new_figure
from .links import LabelledLinks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CELLS = 300
_BEST, _OTHER, _OUTLIER = "#0072b2", "#b0b0b0", "#d55e00"


def plot_cleaning(adjacency: Sparse, cleaning: Cleaning, title: str = "") -> "Figure":
    figure = new_figure(10, 4.8)
    search, matrix = figure.subplots(1, 2)
    _draw_search(search, cleaning)
    _draw_matrix(matrix, LabelledLinks.plain(adjacency).matrix, cleaning)
    if title:
        figure.suptitle(title)
    return figure


def _draw_search(axes: "Axes", cleaning: Cleaning) -> None:
    best, *others = ([cleaning.uncleaned_cost, *trace] for trace in cleaning.traces)
    for number, trace in enumerate(others):
        axes.plot(trace, color=_OTHER, linewidth=1, label=None if number else "other starts")
    marker = "o" if len(best) < 30 else None
    axes.plot(best, color=_BEST, marker=marker, markersize=4, label=f"chosen: {cleaning.cost:.3g}")
    axes.axhline(cleaning.noise, color="black", linestyle=":", label=f"noise alone: {cleaning.noise:.3g}")
    axes.set(title="Search", xlabel="Evaluation (0: nothing left out)", ylabel="Cost", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def _draw_matrix(axes: "Axes", links: Sparse, cleaning: Cleaning) -> None:
    """Vertices share cells in a large graph, where a cell's shade is its density."""
    size, sizes = links.shape[0], cleaning.sizes
    groups = np.where(cleaning.labels < 0, len(sizes) + cleaning.is_unplaced, cleaning.labels)
    places = np.argsort(np.lexsort((-np.diff(links.indptr), groups)))
    side = min(size, _MOST_CELLS)
    cells, edges = places * side // size, links.tocoo()
    counts = np.bincount(cells[edges.row] * side + cells[edges.col], minlength=side**2).reshape(side, side)
    density = counts / np.outer(*[np.bincount(cells)] * 2)
    darkest = float(np.quantile(density[density > 0], 0.95))
    axes.imshow(density, cmap="Greys", vmin=0, vmax=darkest, extent=(0, size, size, 0))

    bounds = np.cumsum(sizes)
    for bound in bounds[bounds < size].tolist():
        colour = _OUTLIER if bound == bounds[-1] else _BEST
        axes.axhline(bound, color=colour, linewidth=1)
        axes.axvline(bound, color=colour, linewidth=1)
    named = np.flatnonzero(sizes > size / 30)
    ticks, names = (bounds - sizes / 2)[named].tolist(), list(map(str, named))
    outliers, unplaced = int(cleaning.is_outlier.sum()), int(cleaning.is_unplaced.sum())
    doubtful = int(cleaning.is_doubtful.sum())
    if outliers:
        ticks, names = [*ticks, bounds[-1] + outliers / 2], [*names, "left out"]
    if unplaced > size / 10:
        ticks, names = [*ticks, size - unplaced / 2], [*names, "unplaced"]
    axes.set_xticks(ticks, names)
    axes.set_yticks(ticks, names)
    axes.tick_params(length=0)
    found = [counted(len(sizes), "community", "communities"), counted(outliers - doubtful, "outlier")]
    found += [f"{doubtful:,} doubtful"] if doubtful else []
    axes.set(title=", ".join(found), xlabel="Community, then falling degree")
