"""Small pictures of blocks: points and lines, or for a subreddit its activity and thread shapes."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...api.catalog.sketch import Sketch, sketch
from ...api.reddit import track as reddit_track
from ...model.address import Address
from ...model.errors import ChangedError, InputError, NotFoundError
from ...model.lineage import Activity
from ...model.records import Example
from ...store.connection import Store
from ..context import Database, Text
from .render import render

Role = Literal["example", "candidate"]

# Both stand out on a light and on a dark page, and from each other in colour blindness.
_COLOURS = {"example": "#3b7ddd", "candidate": "#dd7420"}
_SIDE, _MARGIN = 240, 17
_THREADS_DRAWN = 3

router = APIRouter()


@router.get("/block.svg")
def block(store: Database, address: Text, role: Role = "example") -> Response:
    return _picture(store, Example(address), role)


@router.get("/queries/{query}/example.svg")
def example(store: Database, query: Text, number: Annotated[int, Query(ge=0)] = 0) -> Response:
    record = catalog.show(store, query, top=1).query
    if number >= len(record.examples):
        raise NotFoundError(f"Query {query} has no example {number}.")
    graph_keys = {graph.key for graph in catalog.graphs(store)}
    if not graph_keys.issuperset(record.example_graph_keys):
        return _svg(render("unavailable.svg", lines=["Its graph was", "replaced or dropped"]))
    return _lasting(_picture(store, record.examples[number], "example"))


@router.get("/queries/{query}/candidate.svg")
def candidate(
    store: Database, query: Text, block: Text | None = None, vertex: Text | None = None
) -> Response:
    """With neither a block nor a vertex: as many of the top vertices as the example has."""
    record = catalog.show(store, query, top=1).query
    if block is None and vertex is None:
        top = catalog.show(store, query, top=max(1, record.example_size)).nominations
        ids = tuple(each.vertex for each in top if each.vertex is not None)
        return _picture(store, Example(record.scope, ids or None), "candidate")
    whole = block or str(Address(record.graph))
    return _lasting(_picture(store, Example(whole), "candidate", vertex))


def _picture(store: Store, subject: Example, role: Role, focus: str | None = None) -> Response:
    try:
        if finding.look_up(store, subject.address).graph.kind == "reddit" and subject.vertex_ids is None:
            return _svg(_draw_activity(reddit_track.activity(store, subject.address), _COLOURS[role]))
        return _svg(_draw_sketch(sketch(store, subject, focus), _COLOURS[role]))
    except (InputError, NotFoundError, ChangedError):
        return _svg(render("unavailable.svg", lines=["No picture"]))


def _svg(text: str) -> Response:
    return Response(text, media_type="image/svg+xml")


def _lasting(response: Response) -> Response:
    """A query goes when its graph does, so what it points at never changes."""
    response.headers["Cache-Control"] = "private, max-age=600"
    return response


def _draw_sketch(drawing: Sketch, colour: str) -> str:
    points, backdrop = (
        (_MARGIN + (_SIDE - 2 * _MARGIN) * np.column_stack([each[:, 0], 1 - each[:, 1]])).round(1)
        for each in (drawing.points, drawing.backdrop)
    )
    placed = np.isfinite(points).all(axis=1)
    lines = drawing.lines[placed[drawing.lines].all(axis=1)]
    focus = drawing.focus if drawing.focus is not None and placed[drawing.focus] else None
    return render(
        "sketch.svg",
        colour=colour,
        points=points[placed].tolist(),
        lines=points[lines].tolist(),
        backdrop=backdrop.tolist(),
        focus=None if focus is None else points[focus].tolist(),
        focus_lines=points[lines[(lines == focus).any(axis=1)]].tolist(),
        radius=round(min(3.8, max(1.8, 14 / math.sqrt(len(points) or 1))), 1),
        line_opacity=round(min(0.55, max(0.13, 4 / math.sqrt(len(lines) or 1))), 2),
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
