"""A case as the relationships or paths that the user's Cypher returned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.address import Address
from ...model.arrays import object_array
from ...model.edges import locate_edges
from ...model.graph import Graph, Subgraph
from ...model.packed import pack_graph
from ...model.records import Example
from ...model.types import Types


def case_example(graph: str, case: Subgraph) -> Example:
    """Some edges of a graph, kept by their ends, types, times and weights, which outlive a refresh."""
    own = case.graph
    times = {} if own.time_name is None else {own.time_name: own.edge_properties[own.time_name]}
    bare = replace(own, properties={}, edge_properties=times, coordinate_names=(), caption_name=None)
    return Example(str(Address(graph)), own.ids, packed=pack_graph(bare))


def with_relationships(
    example: Example, host: Graph, relationships: Sequence[Any], vertex_of: Mapping[str, str]
) -> Example:
    """The example with just the edges that these relationships are, if `host` has them all.

    `vertex_of` gives the id of a vertex of `host` by its node's element id.
    """
    from ...engine.rules.hops import numbers

    ends = [[vertex_of.get(node.element_id) for node in each.nodes] for each in relationships]
    inside = [each for each, pair in zip(relationships, ends, strict=True) if None not in pair]
    if not inside:
        return example
    ids, places = np.unique([pair for pair in ends if None not in pair], return_inverse=True)
    known = {label for labels in host.edge_types.labels for label in labels} if host.edge_types else set()
    time_name = host.time_name or ""
    times = [each.get(time_name, each.get(time_name.removesuffix("_seconds"))) for each in inside]
    weights = [each.get(host.weight_name or "weight", each.get("weight")) for each in inside]
    part = Graph(
        object_array(ids.tolist()),
        places.reshape(-1, 2)[:, 0],
        places.reshape(-1, 2)[:, 1],
        np.nan_to_num(numbers(object_array(weights)), nan=1),
        directed=True,
        edge_properties={
            "time": numbers(object_array([getattr(t, "to_native", lambda t=t: t)() for t in times]))
        },
        edge_types=Types.of(known & {each.type, each.get("type")} for each in inside),
        time_name="time",
    )
    edges = locate_edges(part, host)
    if edges.min() < 0:
        return example
    members = np.unique(host.positions(example.vertex_ids or ()))
    return case_example(Address.parse(example.address).graph, Subgraph(host, members, edges=np.unique(edges)))
