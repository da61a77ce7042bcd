"""A graph's types as a picture, and as names to complete in a pattern."""

from collections import defaultdict
from typing import Any

import numpy as np

from ...api.catalog.picture import colours_for
from ...api.catalog.schema import Schema
from ...engine.explain.layout import by_edges

_TYPES_DRAWN = 16
_EDGE_KINDS_DRAWN = 30
_TYPES_ON_A_LINE = 2


def schema_drawing(schema: Schema) -> dict[str, Any] | None:
    """The commonest types, for graph.js. None if the graph has no types."""
    if not schema.labels and not schema.edge_types:
        return None
    kinds = schema.vertices[:_TYPES_DRAWN]
    place = {kind.type: number for number, kind in enumerate(kinds)}
    between = defaultdict(list)
    for kind in schema.edges:
        if kind.source in place and kind.target in place:
            between[place[kind.source], place[kind.target]].append(kind)
    edges = []
    # Types that join the same two share a line, since their labels would otherwise cover each other.
    for (source, target), shared in list(between.items())[:_EDGE_KINDS_DRAWN]:
        lines = [f"{kind.type} {kind.count:,}".strip() for kind in shared[:_TYPES_ON_A_LINE]]
        lines = lines if len(lines) > 1 else [f"{shared[0].type}\n{shared[0].count:,}".strip()]
        lines += [f"and {len(shared) - _TYPES_ON_A_LINE} more"] * (len(shared) > _TYPES_ON_A_LINE)
        edges.append({"source": source, "target": target, "type": shared[0].type, "label": "\n".join(lines)})
    ends = np.array([[edge["source"], edge["target"]] for edge in edges], dtype=np.int64).reshape(-1, 2)
    points = by_edges(np.arange(len(kinds)), ends, len(kinds)).round(3).tolist()
    vertices = [
        {"id": kind.type, "caption": kind.type or "No label", "amount": f"{kind.count:,}", "x": x, "y": y}
        | {"colourOf": kind.type, "remark": f"{kind.count:,}"}
        for kind, (x, y) in zip(kinds, points, strict=True)
    ]
    colours = colours_for(kind.type for kind in schema.vertices)
    return {"vertices": vertices, "edges": edges, "directed": schema.directed, "colours": colours}


def completions(schema: Schema) -> dict[str, list[str]]:
    properties = {name for kind in schema.vertices for name in kind.properties} | set(schema.edge_properties)
    return {"labels": schema.labels, "types": list(schema.edge_types), "properties": sorted(properties)}
