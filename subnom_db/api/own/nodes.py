"""From the user's nodes to a graph's vertices, and back."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import InputError, UnavailableError
from ...model.graph import Graph
from ...model.origin import ELEMENT_ID, NODE_KEY, CypherOrigin, Key
from ...model.progress import log
from ...model.records import GraphRecord
from ...model.results import QueryResult
from ...model.text import counted
from ...store.connection import Connection, Reader, Store
from ...store.graphs import find_graph, find_origin, list_graphs
from ...store.own import written_properties
from ...store.snapshot import Entities, read_neighbours, read_nodes
from ...store.statements import quoted
from ...store.user_cypher import select_where
from ..sources.cache import stored_graph
from .keys import keys_of, recognise


class OwnNodes:
    """The user's nodes behind a stored graph's vertices, as they are now."""

    def __init__(self, store: Store, graph: str | GraphRecord) -> None:
        record = find_graph(store, graph) if isinstance(graph, str) else graph
        if not record.own or not isinstance(origin := find_origin(store, record.name), CypherOrigin):
            raise InputError(f"{record.name} was not loaded from nodes of yours in Neo4j.")
        self.origin, self.graph = origin, stored_graph(store, record)
        self.connection = store.connection_to(origin.server)
        self._written = written_properties(store)

    def last_seen(self, vertices: Iterable[str]) -> list[str]:
        """The element ids that those vertices' nodes had. Other nodes may have them by now."""
        place = self.graph.position_of
        positions = [place[vertex] for vertex in vertices if vertex in place]
        return list(filter(None, self.graph.properties[ELEMENT_ID][positions]))

    def element_ids(self, reader: Reader, vertices: Iterable[str]) -> dict[str, str]:
        """By vertex, for those whose nodes are still there."""
        wanted = set(vertices)
        found = self.vertices(reader, self.last_seen(wanted))
        return {vertex: element_id for element_id, vertex in found.items() if vertex in wanted}

    def vertices(self, reader: Reader, element_ids: Iterable[str]) -> dict[str, str]:
        """By element id, for those nodes that the graph has."""
        nodes = read_nodes(reader, element_ids).without(self._written)
        positions = locate_nodes(reader, nodes, self.origin, self.graph).tolist()
        return {
            node: self.graph.ids[at] for node, at in zip(nodes.ends[0], positions, strict=True) if at >= 0
        }

    def where(self, predicate: str) -> BoolArray:
        """For each vertex, whether a Cypher predicate holds for its node."""
        if self.origin.edges is None and self.origin.repeatable:
            # As the load did, which also finds a node that was created again with the same key.
            labels = "|".join(map(quoted, self.origin.labels))
            name = f"snapshot/{'labelled_nodes' if labels else 'nodes'}+own/where"
            selected = select_where(self.connection, name, predicate, {"labels": labels})
        else:
            everyone = list(filter(None, self.graph.properties[ELEMENT_ID].tolist()))
            name = "snapshot/nodes_by_element_id+own/where"
            selected = select_where(self.connection, name, predicate, element_ids=everyone)
        holds = np.zeros(self.graph.n_vertices, dtype=bool)
        holds[self.graph.positions(self.vertices(self.connection, selected).values())] = True
        return holds


def locate_nodes(
    reader: Reader,
    nodes: Entities,
    origin: CypherOrigin,
    graph: Graph,
    ends: Sequence[Sequence[str]] | None = None,
) -> IntArray:
    """For each node, the position of its vertex or -1. `ends` pairs nodes that are known to be linked."""
    if graph.edge_types is None or NODE_KEY not in graph.properties:
        # Its edges were computed by the user's Cypher, and are no relationships that could be looked up.
        return recognise(nodes, origin, graph, ends)
    positions = recognise(nodes, origin, graph, ends or [[], []])
    unknown = {nodes.ends[0][row]: row for row in np.flatnonzero(positions < 0).tolist()}
    if doubtful := sorted(unknown.keys() & graph.properties[ELEMENT_ID].tolist()) if unknown else []:
        ends = read_neighbours(reader, doubtful)
        around, claimed = read_nodes(reader, [*doubtful, *ends[1]]), set(positions.tolist())
        for node, position in zip(
            around.ends[0], recognise(around, origin, graph, ends).tolist(), strict=True
        ):
            if node in unknown and position not in claimed:
                positions[unknown[node]] = position
    return positions


def own_vertices(
    store: Store, element_ids: Collection[str], graphs: Sequence[str], connection: Connection
) -> dict[str, list[str]]:
    """The vertices of those nodes, in the first of `graphs`, or else of all graphs, that has them all."""
    nearest, records = None, {each.name: each for each in list_graphs(store) if each.own}
    for name in filter(records.__contains__, dict.fromkeys([*graphs, *records])):
        if (own := _own_nodes(store, records[name])) is not None and own.connection is connection:
            found = list(own.vertices(connection, element_ids).values())
            if len(found) == len(element_ids):
                return {name: found}
            nearest = nearest or (name, len(element_ids) - len(found))
            if found and name in graphs:
                break
    if nearest is None:
        raise InputError("The Cypher returned nodes of your own, but no graph was loaded from those yet.")
    raise InputError(
        f"{nearest[0]} lacks {counted(nearest[1], 'node')} of the {len(element_ids):,} that the Cypher "
        "returned. Refresh it if they are new or changed, or return only nodes of the labels that it was "
        "loaded from."
    )


def browse(store: Store, result: QueryResult) -> list[str]:
    """For each row of a result, Cypher that shows its vertices and their relationships in Neo4j Browser.

    Parameters
    ----------
    result
        A stored query's ranking.

    Returns
    -------
    list of str
        A statement for each row. For a graph of your own nodes, it finds those, and is for their server.

    Examples
    --------
    >>> result = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size", top=1)
    >>> "SubnomVertex" in db.browse(result)[0]
    True
    """
    statements = {
        graph: iter(browser_statements(store, graph, [row.members for row in result if row.graph == graph]))
        for graph in {row.graph for row in result}
    }
    return [next(statements[row.graph]) for row in result]


def browser_statements(store: Store, graph: str, groups: Iterable[Sequence[str]]) -> list[str]:
    """Cypher that shows each group of a graph's vertex ids."""
    groups, record = list(groups), find_graph(store, graph)
    if not record.own:
        if record.kind == "graph" and record.native_part is None:
            log.info("%s is packed. Neo4j Browser shows its edges after `subnom unpack %s`.", graph, graph)
        stored = f"MATCH (n:SubnomVertex {{graph: {_literal(graph)}}}) WHERE n.id IN"
        return [_showing([f"{stored} {_literal(list(group))}"]) for group in groups]
    try:
        own = OwnNodes(store, record)
        element_id_of = own.element_ids(own.connection, {vertex for group in groups for vertex in group})
        nodes = read_nodes(own.connection, element_id_of.values())
    except (InputError, UnavailableError):
        # The source is out of reach, so the nodes are looked for where they were last seen.
        host = stored_graph(store, record)
        seen = ([*filter(None, host.properties[ELEMENT_ID][host.positions(group)])] for group in groups)
        return [_showing([f"MATCH (n) WHERE elementId(n) IN {_literal(some)}"]) for some in seen]
    row_of, keys = {node: row for row, node in enumerate(nodes.ends[0])}, keys_of(nodes, own.origin.keys)
    rows = ([row_of[node] for node in map(element_id_of.get, group) if node in row_of] for group in groups)
    return [_showing(_matches(nodes, keys, some)) for some in rows]


def _own_nodes(store: Store, record: GraphRecord) -> OwnNodes | None:
    """None if they are in a database that is not connected."""
    with suppress(InputError):
        return OwnNodes(store, record)
    return None


def _matches(nodes: Entities, keys: Sequence[Key | None], rows: Sequence[int]) -> list[str]:
    wanted: dict[str, list[Any]] = {}
    for row in rows:
        match, value = "(n) WHERE elementId(n)", nodes.ends[0][row]
        if key := keys[row]:
            values = [nodes.columns[name][row] for name in key.properties]
            if len(values) == 1 and type(values[0]) in (int, str):
                label = f":{quoted(key.label)}" if key.label else ""
                match, value = f"(n{label}) WHERE n.{quoted(key.properties[0])}", values[0]
        wanted.setdefault(match, []).append(value)
    return [f"MATCH {match} IN {_literal(values)}" for match, values in wanted.items()]


def _showing(matches: Sequence[str]) -> str:
    found = " UNION ".join(f"{match} RETURN n" for match in matches or ["UNWIND [] AS n"])
    among = "COLLECT { UNWIND nodes AS a MATCH (a)-[r]->(b) WHERE b IN nodes RETURN r }"
    return f"CALL () {{ {found} }} WITH collect(n) AS nodes RETURN nodes, {among} AS relationships"


def _literal(value: Any) -> str:
    """JSON's strings, integers and lists are Cypher's too."""
    return msgspec.json.encode(value).decode()
