"""Curves like Figures 4 to 10 of Al-Qadhi et al. (2022)."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..figures import new_figure
from .measures import SHARE, TrialOutcome
from .results import CHANCE, Evaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_RANK = 50
_MARKERS = "os^Dv"
_BASELINES: dict[str, dict[str, Any]] = {
    CHANCE: {"color": "black", "linestyle": ":", "marker": ""},
    "size": {"color": "grey", "linestyle": "--", "marker": ""},
}


def plot_curves(evaluation: Evaluation) -> "Figure":
    """For each scheme, draw where the first right block ranks, summed and not, and the vertex share.

    Parameters
    ----------
    evaluation
        What `evaluate_hsbm` or `Database.evaluate` returned.

    Returns
    -------
    matplotlib.figure.Figure
        With three panels, or only the last where vertices were ranked.

    Examples
    --------
    >>> from subnom_db import EvaluationSettings, evaluate_hsbm
    >>> evaluation = evaluate_hsbm(2, EvaluationSettings(deltas=["size"]), scale=0.2)
    >>> len(plot_curves(evaluation).axes)
    3
    """
    from matplotlib.ticker import MaxNLocator

    ranks_blocks = any(len(outcome.first) for outcome in evaluation.outcomes[CHANCE])
    panels, count = 3 if ranks_blocks else 1, len(evaluation.outcomes)
    columns = 4 if ranks_blocks else 2
    figure = new_figure(max(6.5, 4 * panels), 3.8 + 0.22 * -(-count // columns))
    *rank_axes, share_axes = (figure.add_subplot(1, panels, place + 1) for place in range(panels))
    shares = np.linspace(0, 1, 201)[1:]
    for number, (scheme, outcomes) in enumerate(evaluation.outcomes.items()):
        marker = _MARKERS[number % len(_MARKERS)]
        style: dict[str, Any] = {"color": f"C{number % 10}", "marker": marker, "markersize": 3}
        style |= _BASELINES.get(scheme, {"linestyle": "-" if number < 10 else "-."})
        if ranks_blocks:
            first = TrialOutcome.mean(outcomes).first[:_MAX_RANK]
            for axes, heights in zip(rank_axes, (first.cumsum(), first), strict=True):
                axes.plot(np.arange(1, len(first) + 1), heights, **style)
        reached = (evaluation.values(scheme, SHARE)[:, None] >= shares - 1e-9).mean(axis=0)
        share_axes.plot(shares, reached, label=scheme, markevery=20, **style)

    titles = ("A right block is at this rank or better", "The first right block is at this rank")
    for axes, title in zip(rank_axes, titles, strict=False):
        axes.set(title=title, xlabel="Rank")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    share_axes.set(title="The top vertices hold at least this share", xlabel="Share of the true vertices")
    for axes in figure.axes:
        axes.set_ylim(-0.02, 1.02)
        axes.grid(alpha=0.25)
        axes.title.set_fontsize(10)
    figure.axes[0].set_ylabel(f"Share of {len(evaluation.outcomes[CHANCE]):,} queries")
    # Named outright, since matplotlib hides a label that starts with an underscore.
    figure.legend(
        share_axes.lines, list(evaluation.outcomes), loc="outside lower center", ncols=columns, frameon=False
    )
    return figure
