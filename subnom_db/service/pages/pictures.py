"""Small pictures of blocks: points and lines, or for a subreddit its activity and thread shapes."""

import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...api.catalog.sketch import sketch
from ...api.catalog.vertices import surroundings
from ...api.reddit import track as reddit_track
from ...api.sources.stored import open_source
from ...model.address import Address
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.graph import Subgraph
from ...model.lineage import Activity
from ...store.connection import Store
from ..context import Database, Text
from .render import render

Role = Literal["example", "candidate"]

# Both stand out on a light and on a dark page, and from each other in colour blindness.
_COLOURS = {"example": "#3b7ddd", "candidate": "#dd7420"}
_SIDE, _MARGIN, _MARGIN_FOR_LABELS = 240, 17, 38
_LABELLED_UP_TO = 12
_THREADS_DRAWN = 3
# A picture follows the dark setting by a style of its own.
_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}

router = APIRouter()


@router.get("/block.svg")
def block(store: Database, address: Text, role: Role = "example") -> Response:
    return _svg(lambda: _draw_block(store, Address.parse(address), role))


@router.get("/vertex.svg")
def around(store: Database, graph: Text, vertex: Text, role: Role = "candidate") -> Response:
    return _svg(lambda: _draw(surroundings(store, graph, vertex), role, vertex))


@router.get("/queries/{query}/example.svg")
def example(store: Database, query: Text, number: Annotated[int, Query(ge=0)] = 0) -> Response:
    result = catalog.show(store, query, top=1, wait=False)
    if number >= len(result.query.examples):
        raise NotFoundError(f"Query {query} has no example {number}.")
    chosen = result.query.examples[number]

    def draw() -> str:
        pulled = result.pull_example(chosen)
        if chosen.stands_alone or chosen.vertex_ids or not _is_reddit(store, Address.parse(chosen.address)):
            return _draw(pulled, "example")
        return _draw_block(store, Address.parse(chosen.address), "example")

    return _svg(draw, otherwise=["It was replaced", "or dropped"])


@router.get("/queries/{query}/candidate.svg")
def candidate(
    store: Database,
    query: Text,
    block: Text | None = None,
    vertex: Text | None = None,
    role: Role = "candidate",
) -> Response:
    """With neither a block nor a vertex: the scope of an alignment, or the top vertices."""
    record = catalog.show(store, query, top=1, wait=False).query
    graph, focus = (vertex and record.locate(vertex)) or (record.graph, None)

    def draw() -> str:
        if block is not None:
            return _draw_block(store, Address.parse(block), role, focus)
        if focus is not None:
            return _draw(surroundings(store, graph, focus), role, focus)
        if record.layout.of_example:
            return _draw_block(store, Address.parse(record.scope), role)
        top = catalog.show(
            store,
            query,
            top=max(_LABELLED_UP_TO * (record.layout.of_group), record.example_size),
            wait=False,
        )
        ids = [str(row.vertex) for row in top if row.graph == graph]
        return _draw(open_source(store, graph).vertices(ids), role)

    return _svg(draw)


def _svg(draw: Callable[[], str], otherwise: Sequence[str] = ("No picture",)) -> Response:
    try:
        text = draw()
    except (InputError, NotFoundError, ConflictError):
        text = render("unavailable.svg", lines=otherwise)
    return Response(text, headers=_POLICY, media_type="image/svg+xml")


def _is_reddit(store: Store, address: Address) -> bool:
    return finding.look_up(store, address).graph.kind == "reddit"


def _draw_block(store: Store, address: Address, role: Role, focus: str | None = None) -> str:
    if _is_reddit(store, address):
        return _draw_activity(reddit_track.activity(store, address), _COLOURS[role])
    return _draw(open_source(store, address.graph).block(address), role, focus)


def _draw(subgraph: Subgraph, role: Role, focus: str | None = None) -> str:
    if not subgraph.size:
        raise NotFoundError("There is nothing to draw.")
    drawing = sketch(subgraph, focus)
    labelled = len(drawing.points) <= _LABELLED_UP_TO and not len(drawing.backdrop)
    margin = _MARGIN_FOR_LABELS if labelled else _MARGIN
    points, backdrop = (
        (margin + (_SIDE - 2 * margin) * np.column_stack([each[:, 0], 1 - each[:, 1]])).round(1)
        for each in (drawing.points, drawing.backdrop)
    )
    placed = np.isfinite(points).all(axis=1)
    lines = drawing.lines[placed[drawing.lines].all(axis=1)]
    centre = drawing.focus if drawing.focus is not None and placed[drawing.focus] else None
    labels = [vertex.caption for vertex in drawing.vertices] if labelled else []
    colours = np.array([drawing.colours.get(vertex.type, _COLOURS[role]) for vertex in drawing.vertices])
    return render(
        "sketch.svg",
        colour=_COLOURS[role],
        points={each: points[placed & (colours == each)].tolist() for each in np.unique(colours).tolist()},
        labels=[(label, *point) for label, point in zip(labels, points.tolist(), strict=False)],
        lines=points[lines].tolist(),
        arrows=labelled and drawing.directed,
        backdrop=backdrop.tolist(),
        focus=None if centre is None else points[centre].tolist(),
        focus_lines=points[lines[(lines == centre).any(axis=1)]].tolist(),
        radius=round(min(5, max(1.8, 14 / math.sqrt(len(points) or 1))), 1),
        line_opacity=round(min(0.7, max(0.13, 4 / math.sqrt(len(lines) or 1))), 2),
        caption=f"{len(points)} of {drawing.size:,}" if len(points) < drawing.size else "",
    )


def _draw_activity(activity: Activity, colour: str) -> str:
    days = sorted(map(date.fromisoformat, activity.by_day))
    span = [days[0] + timedelta(offset) for offset in range((days[-1] - days[0]).days + 1)]
    step = max(1, len(activity.shapes) // _THREADS_DRAWN)
    shapes = activity.shapes[::step][:_THREADS_DRAWN]
    return render(
        "activity.svg",
        colour=colour,
        activity=activity,
        charts={
            "Day": [activity.by_day.get(day.isoformat(), 0) for day in span],
            "Hour": activity.by_hour,
        },
        threads=[(shape.comments, radial_tree(shape.parents)) for shape in shapes],
    )


def radial_tree(parents: Sequence[int]) -> list[tuple[float, float, float, float]]:
    """A line from each comment to what it answers, in the unit disc, with the thread at the centre."""
    root = len(parents)
    above = [root if parent < 0 else parent for parent in parents]
    leaves, depth = [0] * (root + 1), [0] * (root + 1)
    for comment in reversed(range(root)):
        leaves[comment] = leaves[comment] or 1
        leaves[above[comment]] += leaves[comment]
    next_leaf, polar = [0] * (root + 1), []
    for comment, parent in enumerate(above):
        next_leaf[comment], depth[comment] = next_leaf[parent], depth[parent] + 1
        next_leaf[parent] += leaves[comment]
        polar.append((depth[comment], math.tau * (next_leaf[comment] + leaves[comment] / 2) / leaves[root]))
    deepest = max(depth)
    at = [((level / deepest) ** 0.7, angle) for level, angle in polar] + [(0.0, 0.0)]
    xy = [(round(radius * math.sin(angle), 3), round(radius * math.cos(angle), 3)) for radius, angle in at]
    return [(*xy[comment], *xy[parent]) for comment, parent in enumerate(above)]
