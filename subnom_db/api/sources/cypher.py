"""Run the user's Cypher on the nodes that it means: their own, or a graph's native ones."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import InputError
from ...model.graph import Graph
from ...model.origin import CypherOrigin
from ...model.progress import log
from ...model.records import GraphRecord
from ...store.connection import Connection, Store
from ...store.graphs import find_graph, find_origin, list_graphs
from ...store.guard import tokens_of
from ...store.migration import PREFIXED_TYPES
from ...store.unpacking import write_nodes
from ...store.user_cypher import nodes_in, run_user_cypher, select_where
from ..own.nodes import OwnNodes
from .cache import stored_graph


def is_about_the_store(store: Store, text: str) -> bool:
    """Whether Cypher asks for subnom-db's own nodes, by a label, a type or a stored graph's name."""
    names = re.findall(r"""\bgraph\s*[:=]\s*['"]([^'"]+)""", text)
    return "Subnom" in text or "SUBNOM_" in text or any(list_graphs(store, name) for name in names[:10])


def connection_for(store: Store, text: str, graph: str | None = None) -> Connection:
    """Where to run a statement about `graph`. A packed graph whose vertices it asks for gets them first."""
    if not is_about_the_store(store, text):
        origin = find_origin(store, graph) if graph else None
        return store.connection_to(origin.server) if isinstance(origin, CypherOrigin) else store.source
    tokens = tokens_of(text)
    _check_types(tokens)
    # Nominations and verdicts lead to vertices that have nodes already, and blocks always do.
    about_results = not {"NOMINATES", "SUBNOM_ABOUT"}.isdisjoint(tokens) and "SUBNOM_EDGE" not in tokens
    about_blocks = "SubnomBlock" in tokens and {"SubnomVertex", "SUBNOM_IN"}.isdisjoint(tokens)
    if not (about_results or about_blocks):
        names = {re.split("[:@]", token[1:-1])[0] for token in tokens if token[0] in "'\""}
        stored = list_graphs(store)
        for record in [each for each in stored if each.name in names] or [
            each for each in stored if each.name == graph
        ]:
            with_nodes(store, record)
    return store


def with_nodes(store: Store, record: GraphRecord) -> GraphRecord:
    """The graph's record once Cypher can find its vertices."""
    if record.kind != "graph" or record.own or record.native_part is not None:
        return record
    log.info("Giving %s its %s nodes and relationships.", record.name, f"{record.vertices + record.edges:,}")
    return replace(record, native_part=write_nodes(store, record, stored_graph(store, record)))


def vertices_where(store: Store, record: GraphRecord, graph: Graph, predicate: str) -> BoolArray:
    """For each vertex, whether the predicate on `v` holds. A graph from files must have its nodes."""
    if record.own:
        return OwnNodes(store, record).where(predicate)
    ids = select_where(store, "graphs/where", predicate, graph_key=record.native_part or record.key)
    return np.fromiter(map(ids.__contains__, graph.ids), dtype=bool)


def candidate_rows(store: Store, name: str, graph: Graph, text: str) -> list[IntArray]:
    """The positions of the vertices in each row: its nodes, however it holds them, or else its vertex ids."""
    connection = connection_for(store, text, name)
    nodes, ids = [], []
    for row in run_user_cypher(connection, text):
        nodes.append({node.element_id for node in nodes_in(list(row))})
        cells = (each for value in row for each in (value if isinstance(value, list) else [value]))
        ids.append([] if nodes[-1] else [str(each) for each in cells if type(each) in (str, int)])
    record, element_ids = find_graph(store, name), sorted(set().union(*nodes))
    identified = connection.read("own/identify", element_ids=element_ids)
    parts = (record.key, record.native_part)
    id_of = {
        node: id_ for node, labels, part, id_ in identified if "SubnomVertex" in labels and part in parts
    }
    if record.own and (own := OwnNodes(store, name)).connection is connection:
        id_of |= own.vertices(connection, [node for node in element_ids if node not in id_of])
    place = graph.position_of
    rows = [
        np.unique([place.get(vertex or "", -1) for vertex in (*map(id_of.get, held), *named)])
        for held, named in zip(nodes, ids, strict=True)
        if held or named
    ]
    if nodes and not any(row.max() >= 0 for row in rows):
        raise InputError(
            f"The rows of `candidates` hold no vertex of {name}. Return its nodes, paths or ids."
        )
    return rows


def check_vertex_predicate(record: GraphRecord, graph: Graph, predicate: str) -> None:
    """Refuse what is written for the other kind of node, since it would quietly hold for none."""
    tokens = tokens_of(predicate)
    for variable, mark, name in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_label = (variable, mark) == ("v", ":") and (name.isidentifier() or name.startswith("`"))
        if not record.own and is_label and not name.startswith("Subnom"):
            raise InputError(f"A vertex has its labels as a list. In `where`, write '{name}' IN v.labels.")
        if record.own and (variable, mark, name) == ("v", ".", "labels") and name not in graph.properties:
            raise InputError("In `where`, v is your own node. Test its labels as usual, as in v:Person.")
    if not record.own:
        _check_types(tokens)
    elif any(token.startswith(("Subnom", "SUBNOM_")) for token in tokens):
        raise InputError("In `where`, v is your own node. Use your own labels and relationship types.")


def follows_members(record: GraphRecord, predicate: str) -> bool:
    """Whether a predicate on the block `b` may look at its vertices."""
    tokens = tokens_of(predicate)
    _check_types(tokens)
    if record.own and not {"SUBNOM_IN", "SubnomVertex"}.isdisjoint(tokens):
        raise InputError(f"Your own nodes are not linked to the blocks of {record.name}. Test only b itself.")
    return any(pair in (("-", "-"), ("-", "[")) for pair in pairwise(tokens))


def _check_types(tokens: list[str]) -> None:
    for mark, name in pairwise(tokens):
        if mark in (":", "|") and name in PREFIXED_TYPES:
            raise InputError(f"The store calls that relationship SUBNOM_{name}, not {name}.")
