"""Verify the store's invariants."""

from collections.abc import Iterator

from ...model.errors import ChangedError, InputError
from ...model.progress import log
from ...model.records import GraphRecord
from ...model.text import counted
from ...store.connection import Store
from ...store.graphs import list_graphs
from ...store.packed import read_packed
from ...store.statements import statements_in


def check(store: Store) -> list[str]:
    """Verify the store. This changes nothing. Run it while nothing is writing.

    Returns
    -------
    list of str
        What is wrong, in sentences.

    Examples
    --------
    >>> db.check()
    []
    """
    problems = [row["problem"] for name in statements_in("check") for row in store.read(name)]
    for graph in list_graphs(store):
        if graph.kind == "graph":
            problems += _count_problems(store, graph)
    if drafts := store.read("drafts/list"):
        log.info("%s under way or left over; the next write clears leftovers.", counted(len(drafts), "draft"))
    return problems


def _count_problems(store: Store, graph: GraphRecord) -> Iterator[str]:
    counts = (
        {"native": tuple(store.read("store/counts", key=graph.native_part)[0])} if graph.native_part else {}
    )
    try:
        packed = read_packed(store, graph, cached=False)
        counts["packed"] = (packed.n_vertices, packed.n_edges)
    except (ChangedError, InputError):
        yield f"The packed form of graph {graph.name} is missing or damaged."
    for form, (vertices, edges) in counts.items():
        if (vertices, edges) != (graph.vertices, graph.edges):
            yield (
                f"Graph {graph.name} should have {graph.vertices:,} vertices and {graph.edges:,} edges, "
                f"but its {form} form has {vertices:,} and {edges:,}."
            )
