"""Clean a stored graph, and read its runs back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

from ...model.address import Address
from ...model.cleaning import CleanRequest, CleanSettings
from ...model.errors import InputError
from ...model.hierarchy import Hierarchy
from ...model.progress import progress
from ...model.requests import with_keywords
from ...model.runs import RunRecord, RunResult
from ...store import runs as stored_runs
from ...store.connection import Store, Transaction
from ...store.drafts import draft
from ...store.graphs import find_graph, publish_hierarchy
from ..sources.graph import GraphSource
from ..sources.stored import again_if_replaced, open_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@again_if_replaced
@with_keywords
def clean(store: Store, address: str | Address, **settings: Unpack[CleanRequest]) -> RunResult:
    """Find the outliers of a graph or block, fit a block model without them, and store both as a run.

    Nothing is deleted. Whatever is None is chosen from the data.

    Parameters
    ----------
    address
        The graph or block to clean.
    **settings

    Returns
    -------
    RunResult
        The outliers with their reasons, each other vertex's community, and the stored run.

    Examples
    --------
    >>> result = db.clean("demo-brain", communities=2)
    >>> result.cleaning.connectivity.shape
    (2, 2)

    References
    ----------
    Bianco (2024). SubSearch: robust estimation and outlier detection for stochastic block models via
    subgraph search.
    """
    checked = CleanSettings(**settings)
    address = Address.parse(address)
    return clean_scope(open_cleanable(store, address), address, checked)


def runs(store: Store, graph: str | None = None) -> list[RunRecord]:
    """List the stored cleaning runs.

    Parameters
    ----------
    graph
        Only this graph's.

    Returns
    -------
    list of RunRecord
        Newest first.

    Examples
    --------
    >>> result = db.clean("demo-brain")
    >>> db.runs("demo-brain")[0].id == result.id
    True
    """
    if graph is not None:
        find_graph(store, graph)
    return stored_runs.list_runs(store, graph)


@again_if_replaced
def show_run(store: Store, run: str) -> RunResult:
    """Read a cleaning run back.

    Parameters
    ----------
    run
        Its id.

    Returns
    -------
    RunResult
        As `clean` gave it.

    Examples
    --------
    >>> result = db.clean("demo-brain")
    >>> db.show_run(result.id).outliers == result.outliers
    True
    """
    return stored_runs.read_run(store, stored_runs.find_run(store, run))


@again_if_replaced
def plot_run(store: Store, run: str) -> "Figure":
    """Draw a run: the cost during the search, beside the adjacency matrix in the order found.

    Parameters
    ----------
    run
        Its id.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> db.plot_run(db.clean("demo-brain").id).savefig("run.png")
    """
    from ...engine.subsearch.plot import plot_cleaning

    result = show_run(store, run)
    host = open_source(store, result.run.graph).host
    if not host.position_of.keys() >= set(result.ids):
        raise InputError(f"Some vertices of run {run} have since left {result.run.graph}. Clean it again.")
    positions = host.positions(result.ids)
    return plot_cleaning(
        host.adjacency[positions][:, positions], result.cleaning, f"{result.run.address}, run {run}"
    )


def open_cleanable(store: Store, address: Address) -> GraphSource:
    record = find_graph(store, address.graph)
    if record.kind != "graph":
        raise InputError(
            f"{record.name} holds {record.kind} data, which has no stored vertices to flag. "
            "Export a block, load it as a graph, and clean that."
        )
    source = open_source(store, record)
    source.row(address)
    return source


def clean_scope(
    source: GraphSource,
    address: Address,
    settings: CleanSettings,
    job: str | None = None,
    publish_with: Callable[[RunResult], Callable[[Transaction], None]] | None = None,
) -> RunResult:
    """`publish_with` is given the result, and returns more work for the transaction that publishes it."""
    from ...engine.subsearch.clean import clean_graph
    from ..loading.saving import stage_hierarchy

    graph, scope = source.record, source.block(address)
    with progress("Searching"):
        found = clean_graph(scope.graph, settings)
    kept = ~found.is_outlier
    hierarchy = Hierarchy.from_labels(scope.members[kept], [found.labels[kept]], ["community"])
    with draft(source.store, graph.key) as new:
        run = RunRecord(
            id=stored_runs.new_run_id(),
            address=str(address),
            graph=graph.name,
            graph_key=graph.key,
            part=new.key,
            settings=settings,
            vertices=scope.size,
            communities=len(found.sizes),
            outliers=len(found.outliers),
            cost=found.cost,
            degree_corrected=found.degree_corrected,
            timed_out=found.timed_out,
            job=job,
            unplaced=int(found.is_unplaced.sum()),
            fit=found.fit,
            doubtful=int(found.is_doubtful.sum()),
        )
        result = RunResult(run, scope.ids, found)
        staged = stage_hierarchy(new, Address(graph.name, run.id), source.host, hierarchy, method="subsearch")
        stored_runs.stage_run(new, result, scope.members)
        more = publish_with(result) if publish_with else None

        def publish(transaction: Transaction) -> None:
            source.confirm(transaction)
            publish_hierarchy(transaction, graph, staged)
            stored_runs.publish_run(transaction, run)
            if more:
                more(transaction)

        new.publish(publish)
    return result
