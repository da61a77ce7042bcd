"""The ways of pointing at an example: an address, vertex ids, a Python subgraph or Cypher."""

from collections import defaultdict
from typing import Any

from ...model.address import Address
from ...model.errors import InputError
from ...model.records import Example
from ...store.connection import Store
from ...store.user_cypher import nodes_in, run_user_cypher


def as_examples(given: Any, graph: str) -> list[Example]:
    """An address, an `Example`, a set of vertex ids or a networkx or py2neo subgraph, or a list of those.

    Vertices that do not say which graph they are from are taken from `graph`.
    """
    if isinstance(given, Example):
        return [given]
    if isinstance(given, str | Address):
        return [Example(str(Address.parse(given)))]
    if isinstance(given, list | tuple):
        return list(dict.fromkeys(example for each in given for example in as_examples(each, graph)))
    from ...interop.convert import vertex_ids

    return [vertex_example(graph, vertex_ids(given))]


def vertex_example(graph: str, ids: Any) -> Example:
    if not (distinct := tuple(sorted(set(map(str, ids))))):
        raise InputError("The example has no vertices.")
    return Example(str(Address(graph)), distinct)


def cypher_examples(store: Store, cypher: str, graph: str | None = None) -> list[Example]:
    """The examples that read-only Cypher returns.

    Each block is an example, and so are all the vertices of one graph together. With `graph`, vertices of
    other graphs are ignored, and plain vertex ids can be returned too.
    """
    found: dict[str, dict[str, None]] = defaultdict(dict)
    addresses: dict[str, str] = {}
    plain_ids = []
    for record in run_user_cypher(store, cypher):
        nodes = list(nodes_in(list(record)))
        for node in nodes:
            if "SubnomVertex" in node.labels:
                found[node["_part"]][node["id"]] = None
            elif "SubnomBlock" in node.labels:
                addresses[node["address"]] = node["_part"]
        if not nodes and len(record) == 1 and isinstance(record[0], str):
            plain_ids.append(record[0])
    # Nodes of a load that is under way, or of a replaced graph, belong to no published graph.
    name_of = dict(map(tuple, store.read("graphs/of_parts", keys=[*found, *addresses.values()])))
    ids_by_graph: dict[str, list[str]] = defaultdict(list)
    for part, ids in found.items():
        if part in name_of and graph in (None, name_of[part]):
            ids_by_graph[name_of[part]] += ids
    if plain_ids and graph is not None:
        ids_by_graph[graph] += plain_ids
    examples = [Example(address) for address, part in sorted(addresses.items()) if part in name_of]
    examples += [vertex_example(name, ids) for name, ids in sorted(ids_by_graph.items())]
    if not examples:
        raise InputError(
            "The Cypher returned no stored vertex or block. "
            "Try: MATCH (v:SubnomVertex {graph: 'NAME'}) WHERE ... RETURN v"
        )
    return examples
