"""Shell completion of stored names. It never starts a server, and never complains."""

from collections.abc import Callable

import click

from ..model.address import GIVEN, Address
from ..model.errors import SubnomError
from ..store.blocks import find_lineage, read_children
from ..store.connection import Store
from ..store.endpoint import Endpoint
from ..store.graphs import find_graph, list_graphs
from ..store.queries import list_queries


def complete_address(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    def addresses(store: Store) -> list[str]:
        if ":" not in typed:
            graphs = list_graphs(store)
            return [
                str(Address(g.name, name)) for g in graphs for name in sorted(g.hierarchies, key=GIVEN.__ne__)
            ]
        address = Address.parse(typed)
        parent = address if typed.endswith((":", "/")) else address.at(address.path[:-1])
        key = find_graph(store, parent.graph).hierarchy(parent.hierarchy).key
        return [
            str(parent.at(row.path)) for row in read_children(store, find_lineage(store, key, parent)[-1:])
        ]

    return _starting_with(typed, addresses)


def complete_query(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return _starting_with(typed, lambda store: [query.id for query in list_queries(store, limit=200)])


def _starting_with(typed: str, names: Callable[[Store], list[str]]) -> list[str]:
    from ..store.private.server import PrivateServer

    try:
        if Endpoint.from_environment() is None and PrivateServer().process() is None:
            return []
        with Store() as store:
            return [name for name in names(store) if name.startswith(typed)]
    except SubnomError:
        return []
