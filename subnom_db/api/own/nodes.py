"""From the user's nodes to a graph's vertices, and back."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import msgspec

from ...model.errors import InputError
from ...model.graph import Graph
from ...model.origin import ELEMENT_ID, CypherOrigin, Key
from ...model.results import QueryResult
from ...model.text import counted
from ...store.connection import Store
from ...store.graphs import find_origin, list_graphs
from ...store.own import written_properties
from ...store.snapshot import Entities, read_nodes
from ...store.statements import quoted
from ..sources.stored import open_source
from .keys import find_vertices, keys_of


def own_vertices(store: Store, element_ids: Collection[str], graphs: Sequence[str]) -> dict[str, list[str]]:
    """The vertices of those nodes, in the first of `graphs`, or else of all graphs, that has them all."""
    nodes = read_nodes(store, element_ids).without(written_properties(store))
    nearest = None
    for name in dict.fromkeys([*graphs, *(each.name for each in list_graphs(store))]):
        if isinstance(origin := find_origin(store, name), CypherOrigin):
            found = list(filter(None, find_vertices(nodes, origin.keys, open_source(store, name).host)))
            if len(found) == len(nodes):
                return {name: found}
            nearest = nearest or (name, len(nodes) - len(found))
            if found and name in graphs:
                break
    if nearest is None:
        raise InputError("The Cypher returned nodes of your own, but no graph was loaded from those yet.")
    raise InputError(
        f"{nearest[0]} lacks {counted(nearest[1], 'node')} of the {len(nodes):,} that the Cypher returned. "
        "Refresh it if they are new or changed, or return only nodes of the labels that it was loaded from."
    )


def browse(store: Store, result: QueryResult) -> list[str]:
    """For each row of a result, Cypher that shows its vertices and their relationships in Neo4j Browser.

    For a graph that was loaded from your own nodes, the statements find those, by their keys.
    docs/own-data.md has an example.
    """
    statements = {
        graph: iter(browser_statements(store, graph, [row.members for row in result if row.graph == graph]))
        for graph in {row.graph for row in result}
    }
    return [next(statements[row.graph]) for row in result]


def browser_statements(store: Store, graph: str, groups: Iterable[Sequence[str]]) -> list[str]:
    """Cypher that shows each group of a graph's vertex ids."""
    groups = list(groups)
    origin = find_origin(store, graph)
    host = open_source(store, graph).host if isinstance(origin, CypherOrigin) else None
    if not isinstance(origin, CypherOrigin) or host is None or ELEMENT_ID not in host.properties:
        stored = f"MATCH (n:SubnomVertex {{graph: {_literal(graph)}}}) WHERE n.id IN"
        return [_showing([f"{stored} {_literal(list(group))}"]) for group in groups]
    nodes = read_nodes(store, element_ids_of(host, {vertex for group in groups for vertex in group}))
    nodes = nodes.without(written_properties(store))
    row_of = {vertex: row for row, vertex in enumerate(find_vertices(nodes, origin.keys, host))}
    keys = keys_of(nodes, origin.keys)
    rows = ([row_of[vertex] for vertex in group if vertex in row_of] for group in groups)
    return [_showing(_matches(nodes, keys, some)) for some in rows]


def element_ids_of(graph: Graph, vertices: Iterable[str]) -> list[str]:
    """Where the nodes of those vertices were last seen. Check with `find_vertices` what is there now."""
    positions = [graph.position_of[vertex] for vertex in vertices if vertex in graph.position_of]
    return list(filter(None, graph.properties[ELEMENT_ID][positions]))


def _matches(nodes: Entities, keys: Sequence[Key | None], rows: Sequence[int]) -> list[str]:
    wanted: dict[str, list[Any]] = {}
    for row in rows:
        match, value = "(n) WHERE elementId(n)", nodes.ends[0][row]
        if key := keys[row]:
            values = [nodes.columns[name][row] for name in key.properties]
            if len(values) == 1 and _can_be_written(values[0]):
                label = f":{quoted(key.label)}" if key.label else ""
                match, value = f"(n{label}) WHERE n.{quoted(key.properties[0])}", values[0]
        wanted.setdefault(match, []).append(value)
    return [f"MATCH {match} IN {_literal(values)}" for match, values in wanted.items()]


def _can_be_written(value: Any) -> bool:
    """A date is read as text, which would not find it again."""
    return type(value) is int or (isinstance(value, str) and not re.match(r"\d{4}-\d\d-\d\d", value))


def _showing(matches: Sequence[str]) -> str:
    found = " UNION ".join(f"{match} RETURN n" for match in matches or ["UNWIND [] AS n"])
    among = "COLLECT { UNWIND nodes AS a MATCH (a)-[r]->(b) WHERE b IN nodes RETURN r }"
    return f"CALL () {{ {found} }} WITH collect(n) AS nodes RETURN nodes, {among} AS relationships"


def _literal(value: Any) -> str:
    """JSON's strings, integers and lists are Cypher's too."""
    return msgspec.json.encode(value).decode()
