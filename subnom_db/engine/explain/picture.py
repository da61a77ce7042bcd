"""An example and a candidate side by side. Partners share a colour, and vertices of one type a shape."""

from collections import Counter, defaultdict
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ...model.arrays import Column, FloatArray, object_array
from ...model.ties import MAX_TIES, amount_in_words, ties_of
from ..figures import new_figure
from .layout import Panel, lay_out
from .pairing import Pairing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_LINES = 1_500
_MAX_ARROWS = 150
_MAX_LABELLED = 40
_LINES_OF_A_LABEL = 4
_LABEL_LENGTH, _TITLE_LENGTH = 14, 56
_SHARED, _UNSHARED, _NEGATIVE, _BACKDROP = "#44505c", "#e08214", "#c51b7d", "#dde1e6"
_HALO = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.7}
_MARKERS = "sD^vPXph"


def draw_pairing(
    pairing: Pairing, titles: tuple[str, str], heading: str = "", *, use_coordinates: bool = True
) -> "Figure":
    from matplotlib.lines import Line2D

    panels = lay_out(pairing, use_coordinates)
    figure = new_figure(11, 6.4)
    both = figure.subplots(1, 2)
    colours = _colours(pairing, panels[0].points)
    names, markers = _shapes(pairing)
    for side, axes in enumerate(both):
        block, points = (pairing.example, pairing.candidate)[side], panels[side].points
        drawn = np.flatnonzero(np.isfinite(points[:, 0]))
        axes.scatter(*panels[side].backdrop.T, s=9, color=_BACKDROP, linewidths=0, zorder=0)
        _draw_edges(axes, pairing, side, points)
        area = float(np.clip(5_000 / max(pairing.example.size, pairing.candidate.size), 16, 130))
        for name, marker in markers.items():
            own = drawn[names[side][drawn] == name]
            style: dict[str, Any] = {
                "s": area,
                "marker": marker,
                "edgecolors": _SHARED,
                "linewidths": 0.6,
                "zorder": 3,
            }
            axes.scatter(*points[own].T, c=colours[side][own], **style)
        if len(drawn) <= _MAX_LABELLED:
            _draw_labels(axes, list(map(block.graph.caption, drawn)), points[drawn])
        count = f"{block.size:,}" if len(drawn) == block.size else f"{len(drawn):,} of {block.size:,}"
        noun = "vertex" if block.size == 1 else "vertices"
        axes.set_title(f"{_shortened(titles[side], _TITLE_LENGTH)}\n{count} {noun}", fontsize=10)
    _frame(both, panels)
    key = [
        Line2D([], [], color=_SHARED, label="edge in both"),
        Line2D([], [], color=_UNSHARED, linestyle="--", label="edge on this side only"),
        Line2D([], [], color=_SHARED, marker="o", mfc="#4eb3d3", ls="", label="partners share a colour"),
        Line2D([], [], color=_SHARED, marker="o", mfc="white", ls="", label="no partner"),
    ]
    if any(edges.negative.any() for edges in pairing.edges):
        key.append(Line2D([], [], color=_NEGATIVE, label="negative edge"))
    for name, marker in markers.items():
        if name:
            label = _shortened(name, _LABEL_LENGTH)
            key.append(Line2D([], [], color=_SHARED, marker=marker, mfc=_BACKDROP, ls="", label=label))
    figure.legend(handles=key, loc="outside lower center", ncols=min(len(key), 6), frameon=False, fontsize=9)
    figure.suptitle(heading, fontsize=12)
    return figure


def _shapes(pairing: Pairing) -> tuple[list[Column], dict[str, str]]:
    """Each side's vertex types, and a marker for each type. The rarest share one, under no name."""
    names = [
        [types.name(vertex) if (types := block.graph.vertex_types) else "" for vertex in range(block.size)]
        for block in (pairing.example, pairing.candidate)
    ]
    commonest = Counter(filter(None, names[0] + names[1])).most_common(len(_MARKERS))
    markers = dict(zip((name for name, _ in commonest), _MARKERS, strict=False)) | {"": "o"}
    return [object_array([name if name in markers else "" for name in side]) for side in names], markers


def _colours(pairing: Pairing, points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Hue by direction from the example's middle and depth by distance, so that neighbours look alike."""
    from matplotlib.colors import hsv_to_rgb

    drawn = np.isfinite(points[:, 0])
    offset = np.zeros_like(points)
    if drawn.any():
        offset[drawn] = (points[drawn] - points[drawn].mean(axis=0)) / (points[drawn].std(axis=0) + 1e-12)
    reach = np.minimum(np.hypot(*offset.T) / 2, 1)
    hue = np.arctan2(offset[:, 1], offset[:, 0]) / (2 * np.pi) % 1
    ours = hsv_to_rgb(np.column_stack([hue, 0.35 + 0.6 * reach, 1 - 0.25 * reach]))
    paired = pairing.partner >= 0
    theirs = np.ones((pairing.candidate.size, 3))
    theirs[pairing.partner[paired]], ours[~paired] = ours[paired], 1
    return ours, theirs


def _draw_edges(axes: "Axes", pairing: Pairing, side: int, points: FloatArray) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patches import FancyArrowPatch

    # With no partners to go by, no edge is known to differ.
    edges, shared = pairing.edges[side], pairing.shared[side] | (pairing.partner < 0).all()
    ends, most = edges.ends, max(len(each.ends) for each in pairing.edges)
    visible = np.flatnonzero(np.isfinite(points[ends]).all(axis=(1, 2)) & (ends[:, 0] != ends[:, 1]))
    visible = np.random.default_rng(0).permutation(visible)[:_MAX_LINES]
    for is_shared, is_negative in product((False, True), repeat=2):
        colour = _NEGATIVE if is_negative else _SHARED if is_shared else _UNSHARED
        dashes = "-" if is_shared else "--"
        opacity = float(np.clip(9 / np.sqrt(len(visible) + 1), 0.2, 0.9)) * (1 if is_shared else 0.65)
        lines = list(
            points[ends[visible[(shared[visible] == is_shared) & (edges.negative[visible] == is_negative)]]]
        )
        if pairing.directed and most <= _MAX_ARROWS:
            for start, end in lines:
                arrow = FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=9, shrinkA=6, shrinkB=6)
                arrow.set(color=colour, linestyle=dashes, alpha=opacity, linewidth=1)
                axes.add_patch(arrow)
        else:
            axes.add_collection(
                LineCollection(lines, colors=colour, linestyles=dashes, alpha=opacity, linewidths=1, zorder=1)
            )
    graph = (pairing.example, pairing.candidate)[side].graph
    if most <= _MAX_LABELLED and graph.n_edges <= MAX_TIES:
        labels = defaultdict(list)
        for edge, pair in enumerate(np.sort(np.column_stack([graph.sources, graph.targets])).tolist()):
            (tie,) = ties_of(graph, np.array([edge]))
            amount = None if tie.amount is None else amount_in_words(tie.amount)
            parts = _shortened(tie.type or "", _LABEL_LENGTH), amount, tie.time
            labels[tuple(pair)].append(" · ".join(filter(None, parts)))
        for both_ends, texts in labels.items():
            x, y = points[list(both_ends)].mean(axis=0)
            if label := "\n".join(filter(None, texts[:_LINES_OF_A_LABEL])):
                axes.text(
                    x, y, label, ha="center", va="center", fontsize=7, color=_SHARED, bbox=_HALO, zorder=2
                )


def _draw_labels(axes: "Axes", names: list[str], points: FloatArray) -> None:
    for name, (x, y) in zip(names, points, strict=True):
        label = _shortened(name, _LABEL_LENGTH)
        axes.annotate(
            label, (x, y), (0, 8), textcoords="offset points", ha="center", fontsize=7, bbox=_HALO, zorder=4
        )


def _frame(both: "list[Axes]", panels: tuple[Panel, Panel]) -> None:
    """One scale for both. At coordinates each panel is centred on its own block."""
    drawn = [panel.points[np.isfinite(panel.points[:, 0])] for panel in panels]
    if not len(panels[0].backdrop):
        drawn = [np.vstack(drawn)] * 2
    drawn = [points if len(points) else np.zeros((1, 2)) for points in drawn]
    reach = 0.58 * max(float(np.ptp(points, axis=0).max()) for points in drawn) or 1.0
    for axes, points in zip(both, drawn, strict=True):
        x, y = (points.min(axis=0) + points.max(axis=0)) / 2
        axes.set(
            xlim=(x - reach, x + reach), ylim=(y - reach, y + reach), aspect="equal", xticks=[], yticks=[]
        )
        axes.spines[:].set_color(_BACKDROP)


def _shortened(text: str, length: int) -> str:
    """The end of a name tells more than its start."""
    return text if len(text) <= length else "…" + text[1 - length :]
