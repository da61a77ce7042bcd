"""Remove a graph, a hierarchy or a query."""

from dataclasses import replace

from ...model.address import GIVEN, Address
from ...model.errors import InputError, NotFoundError
from ...store import graphs as stored_graphs
from ...store import removal
from ...store.connection import Store, Transaction
from ...store.drafts import hold, sweep
from ...store.removal import Loss
from ..own.write_back import take_back


def dependents(store: Store, name: str | Address) -> Loss:
    """Say what `drop` would remove along with a graph, a hierarchy or a query.

    Parameters
    ----------
    name
        A graph, a hierarchy (`GRAPH@NAME`) or a query's id.

    Returns
    -------
    Loss
        The `hierarchies`, `queries`, `verdicts`, `jobs` and `write_backs`.

    Examples
    --------
    >>> _ = db.load_graph("street", [("ann", "bo"), ("bo", "cy")], replace=True)
    >>> _ = db.add_job("street-sweeper", "street", replace=True)
    >>> print(db.dependents("street"))
    the job street-sweeper
    """
    return store.transact(lambda transaction: _find(transaction, name)[0], idempotent=True)


def drop(store: Store, name: str | Address, *, discard_verdicts: bool = False, cascade: bool = False) -> Loss:
    """Remove a graph, a hierarchy or a query, with the hierarchies and queries that lie in it.

    Parameters
    ----------
    name
        A graph, a hierarchy (`GRAPH@NAME`) or a query's id.
    discard_verdicts
        Go ahead although verdicts would be lost.
    cascade
        Also remove the jobs and other queries that need it, and take its write-backs off your nodes.

    Returns
    -------
    Loss
        What went with it. If that needs one of the two options, ConflictError names it, and nothing changes.

    Examples
    --------
    >>> _ = db.load_graph("lane", [("ann", "bo"), ("bo", "cy")], replace=True)
    >>> _ = db.add_job("lane-sweeper", "lane", replace=True)
    >>> db.drop("lane", cascade=True).jobs
    ('lane-sweeper',)
    """

    def attempt(transaction: Transaction) -> Loss:
        loss, query_ids = _find(transaction, name)
        removal.check_drop(loss, discard_verdicts=discard_verdicts, cascade=cascade)
        address = Address.parse(name)
        is_graph = address.hierarchy == GIVEN and not query_ids
        if is_graph:
            stored_graphs.check_decisions(transaction, address.graph, discard=discard_verdicts)
        if not loss.write_backs:
            removal.remove(transaction, loss, query_ids)
            if is_graph:
                stored_graphs.delete_graph(transaction, address.graph)
        return loss

    # The user's nodes may be on another server, so write-backs go first, once the rest is allowed.
    first = loss = store.transact(attempt)
    while loss.write_backs:
        for written in loss.write_backs:
            take_back(store, written)
        loss = store.transact(attempt)
    sweep(store)
    return first


def _find(transaction: Transaction, name: str | Address) -> tuple[Loss, list[str]]:
    """The loss, and the name again if it is a query's."""
    address = Address.parse(name)
    if address.path:
        raise InputError(f"{address} is a block. Only a graph, a hierarchy or a query can be dropped.")
    if address.hierarchy != GIVEN:
        graph = stored_graphs.find_graph(transaction, address.graph)
        hold(transaction, graph.key)
        loss = removal.find_loss(transaction, [graph.hierarchy(address.hierarchy).key], replacing=False)
        others = tuple(other for other in loss.hierarchies if other != str(address))
        return replace(loss, hierarchies=others), []
    if str(name).endswith(f"@{GIVEN}") and not address.graph.endswith(f"@{GIVEN}"):
        raise InputError(f"The given hierarchy goes only with its graph: drop {address}.")
    try:
        stored_graphs.find_graph(transaction, address.graph)
    except NotFoundError:
        if not transaction.read("queries/read", id=address.graph):
            raise
        return removal.find_loss(transaction, [], [address.graph], replacing=False), [address.graph]
    return removal.find_loss(
        transaction, stored_graphs.lock_parts(transaction, address.graph), replacing=False
    ), []
