"""The ways of giving an example, which mean the same with and without a database."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.limits import MAX_CASE_EDGES
from ...interop.convert import lists_vertices, vertex_ids
from ...model.address import Address
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph, Subgraph
from ...model.packed import pack_graph
from ...model.reading import Reading
from ...model.records import Example
from ...model.text import counted
from ...store.connection import Store
from ...store.graphs import list_graphs
from ...store.snapshot import is_stored
from ...store.user_cypher import entities_in, nodes_in, run_user_cypher
from ..sources.source import Source, Sources
from ..sources.stored import open_source
from .relationships import case_example, with_relationships

_TITLE_LINES = 5
_PATTERN = re.compile(r"(?i)\s*(MATCH\b[^(]*\(|\((\s*\w*\s*[:{]|\s*\w*\s*\)\s*[-<]|\s*\w+[\s)]+WHERE\b))")


def as_examples(
    given: Any, sources: Sources, graph: str, coords: Sequence[str] | None = None
) -> list[Example]:
    """One example, or a list of them. Vertices that do not name their graph are taken from `graph`.

    An example is an address, a pattern, an `Example`, a collection of vertex ids, a file's `Path`, or a graph
    of any library. Such a graph stands for those vertices of `graph` if it is just what they induce there.
    """
    if isinstance(given, Example):
        return [given]
    if isinstance(given, str) and _PATTERN.match(given):
        return [Example(pattern=given)]
    if isinstance(given, str | Address):
        return [Example(sources.name(sources.parse(given)))]
    if isinstance(given, list | tuple) and not _are_vertices(given, sources[graph]):
        return list(
            dict.fromkeys(each for item in given for each in as_examples(item, sources, graph, coords))
        )
    whole = sources.name(Address(graph))
    if lists_vertices(given):
        return [Example(whole, vertex_ids(given))]
    own = _as_graph(given, coords)
    if _is_part(own, sources[graph], by_ids=hasattr(given, "relationships")):
        return [Example(whole, own.ids)]
    return [graph_example(own)]


def graph_example(graph: Graph, name: str | None = None) -> Example:
    return Example(
        name or f"a graph of {counted(graph.n_vertices, 'vertex', 'vertices')}", packed=pack_graph(graph)
    )


def file_examples(store: Store, names: Iterable[str], **options: Any) -> dict[str, Example]:
    """Those of `names` that are graph files, read with `ReadOptions`. A stored graph's name comes first."""
    from ..loading.files import read_graph

    return {
        name: graph_example(read_graph(name, **options).graph, Path(name).name)
        for name in names
        if os.path.lexists(name) and not list_graphs(store, name)
    }


def _are_vertices(items: Iterable[Any], source: Source) -> bool:
    """A list of text holds addresses, unless its first item is a vertex."""
    first = next(iter(items), None)
    return isinstance(first, Integral) or (isinstance(first, str) and source.has_vertex(first))


def _as_graph(given: Any, coords: Sequence[str] | None) -> Graph:
    from ..loading.files import read_graph

    if isinstance(given, Reading | Subgraph):
        return given.graph
    return given if isinstance(given, Graph) else read_graph(given, coords=coords).graph


def _is_part(own: Graph, source: Source, *, by_ids: bool) -> bool:
    """Nodes that were read from the database, and a graph with no edges, are known by their ids alone."""
    if not own.n_vertices or not source.has_vertex(own.ids[0]):
        return False
    try:
        positions = source.host.positions(own.ids)
    except NotFoundError:
        return False
    if by_ids or not own.n_edges:
        return True
    order = np.argsort(positions)
    there = source.host.induced(positions[order])
    if any(ours and ours != theirs for ours, theirs in zip(_types(own), _types(there), strict=True)):
        return False
    return bool(
        abs(own.adjacency[order][:, order] - there.adjacency).max() <= 1e-6 * abs(there.adjacency).max()
    )


def _types(graph: Graph) -> tuple[set[tuple[str, ...]], set[tuple[str, ...]]]:
    """Each vertex's id with its type, and each edge's two ids with its type."""
    ids, vertices, edges = graph.ids, graph.vertex_types, graph.edge_types
    ends = enumerate(zip(ids[graph.sources], ids[graph.targets], strict=True))
    return (
        {(vertex, vertices.name(n)) for n, vertex in enumerate(ids)} if vertices else set(),
        {(*sorted(pair), edges.name(n)) for n, pair in ends} if edges else set(),
    )


def cypher_examples(
    store: Store, cypher: str, graph: str | None = None, scope: str | None = None
) -> list[Example]:
    """The examples that read-only Cypher returns.

    Each block is an example, and so are all the vertices of one graph together. Your own nodes, relationships
    and paths stand for the vertices and edges that were loaded from them.

    Parameters
    ----------
    cypher
        A statement that returns nodes, relationships or paths.
    graph
        Vertices of other graphs are ignored, and plain vertex ids can be returned too.
    scope
        The graph in which your own nodes are looked for first.

    Returns
    -------
    list of Example
        For `nominate` or `expand`. One that came with relationships is a case of just those edges.

    Examples
    --------
    >>> db.cypher_examples("RETURN 'a1' AS id", "demo-bank")[0].label
    '1 vertex of demo-bank'
    """
    from ..sources.cypher import connection_for

    found: dict[str, dict[str, None]] = defaultdict(dict)
    addresses: dict[str, str] = {}
    relationships: dict[str, Any] = {}
    plain_ids, element_ids, vertex_of = [], set(), {}
    connection = connection_for(store, cypher, graph or scope)
    for record in run_user_cypher(connection, cypher):
        element_ids |= (held := {node.element_id for node in nodes_in(list(record))})
        relationships |= {
            each.element_id: each for each in entities_in(list(record)) if hasattr(each, "nodes")
        }
        if not held and len(record) == 1 and isinstance(record[0], str):
            plain_ids.append(record[0])
    own = set()
    # The ends of a relationship come without their labels and properties.
    for element_id, labels, part, name in connection.read("own/identify", element_ids=sorted(element_ids)):
        if "SubnomVertex" in labels:
            found[part][name], vertex_of[element_id] = None, name
        elif "SubnomBlock" in labels:
            addresses[name] = part
        elif not is_stored(labels):
            own.add(element_id)
    # Nodes of a load that is under way, or of a replaced graph, belong to no published graph.
    name_of = dict(map(tuple, store.read("graphs/of_parts", keys=[*found, *addresses.values()])))
    ids_by_graph: dict[str, list[str]] = defaultdict(list)
    for part, ids in found.items():
        if part in name_of and graph in (None, name_of[part]):
            ids_by_graph[name_of[part]] += ids
    if own and not (ids_by_graph and "Subnom" in cypher):
        from ..own.nodes import own_vertices

        # A pattern with no labels can find the store's nodes too.
        ids_by_graph = defaultdict(list, own_vertices(store, own, [graph or scope or ""], connection))
    if plain_ids and graph is not None:
        ids_by_graph[graph] += plain_ids
    examples = [Example(address) for address, part in sorted(addresses.items()) if part in name_of]
    for name, members in sorted(ids_by_graph.items()):
        example = Example(str(Address(name)), members)
        if (
            0 < len(relationships) <= MAX_CASE_EDGES
            and (source := open_source(store, name)).record.kind == "graph"
        ):
            if source.record.own:
                from ..own.nodes import OwnNodes

                vertex_of = OwnNodes(store, name).vertices(connection, own)
            example = with_relationships(example, source.host, list(relationships.values()), vertex_of)
        examples.append(example)
    if not examples:
        raise InputError(
            "The Cypher returned no node of your own, and no stored vertex or block. "
            "Try: MATCH (v:SubnomVertex {graph: 'NAME'}) WHERE ... RETURN v"
        )
    return examples


def gather_examples(
    store: Store,
    scope: str | None,
    addresses: Iterable[str] = (),
    vertex_ids: Iterable[str] | None = None,
    cypher: str | None = None,
    from_graph: str | None = None,
    edges: Sequence[int] = (),
) -> list[Example]:
    """The examples of a command or a request. Vertex ids and edges are of `from_graph`, or the scope."""
    graph = Address.parse(named).graph if (named := from_graph or scope) else ""
    examples = [Example(str(Address.parse(address))) for address in addresses]
    if cypher is not None:
        examples += cypher_examples(store, cypher, from_graph and graph, graph)
    if edges:
        host = open_source(store, graph).host
        if not 0 <= min(edges) <= max(edges) < host.n_edges:
            raise InputError(f"The edges of {graph} are numbered from 0 to {host.n_edges - 1:,}.")
        examples.append(case_example(graph, Subgraph.of_edges(host, np.array(edges))))
    if vertex_ids is not None:
        examples.append(Example(str(Address(graph)), _without_heading(store, graph, list(vertex_ids))))
    return examples


def _without_heading(store: Store, graph: str, ids: list[str]) -> list[str]:
    """A list that was copied from a table can start with its heading, and with a title above that."""
    from ...assembly.names import is_id_heading

    for skipped, line in enumerate(ids[:-1][:_TITLE_LINES], start=1):
        if is_id_heading(line) and not any(map(open_source(store, graph).has_vertex, ids[:skipped])):
            return ids[skipped:]
    return ids
