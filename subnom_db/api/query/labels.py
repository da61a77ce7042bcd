"""Types that a graph and its example keep in an attribute, such as networkx's customary `label`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from ...model.arrays import Column
from ...model.graph import Graph, Subgraph
from ...model.text import as_text
from ...model.types import Types

_NAMES = ("label", "labels", "type", "kind")
# The search keeps its index with a graph, so the typed copy must last as long as the original.
_typed_copies: WeakKeyDictionary[Graph, dict[tuple[str | None, ...], Graph]] = WeakKeyDictionary()


def with_shared_types(
    examples: Sequence[Subgraph], scope: Subgraph
) -> tuple[Sequence[Subgraph], Subgraph, list[str]]:
    """Let an attribute stand for types, where examples that stand alone have it as the scope does.

    Returns
    -------
    The examples and the scope, with the same positions as before, and a note for each such attribute.
    """
    host, graphs = scope.host, [each.host for each in examples]
    if any(
        type(each.host) is not Graph or each.host is host or each.size < each.host.n_vertices
        for each in examples
    ):
        return examples, scope, []
    names, notes = [], []
    for what in "vertices", "edges":
        name, is_shared = _attribute(graphs, host, what)
        names.append(name if is_shared else None)
        if name and is_shared:
            notes.append(f"The example's {what} are matched by their {name!r}, which the graph's have too.")
        elif name:
            notes.append(
                f"The {name!r} of the example's {what} is not matched: it names no kind in the graph."
            )
    if not any(names):
        return examples, scope, notes
    copies = _typed_copies.setdefault(host, {})
    if tuple(names) not in copies:
        copies[tuple(names)] = _typed(host, *names)
    typed = [replace(each, host=_typed(each.host, *names)) for each in examples]
    return typed, Subgraph(copies[tuple(names)], scope.members), notes


def _parts(graph: Graph, what: str) -> tuple[Types | None, Mapping[str, Column]]:
    return (
        (graph.vertex_types, graph.properties)
        if what == "vertices"
        else (graph.edge_types, graph.edge_properties)
    )


def _attribute(examples: Sequence[Graph], host: Graph, what: str) -> tuple[str | None, bool]:
    """The examples' attribute that may hold their types, and whether the host has kinds of that name."""
    parts = [_parts(each, what) for each in examples]
    name = next(
        (name for name in _NAMES if all(not types and name in columns for types, columns in parts)), None
    )
    if name is None:
        return None, False
    types, columns = _parts(host, what)
    if not types and name in columns:
        types = _types_of(columns[name])
        # In GML and GEXF, a label is a name: every vertex has its own.
        types = types if len(types.labels) < len(types.codes) else None
    theirs = {label for labels in (types.labels if types else ()) for label in labels}
    ours = {label for _, own in parts for labels in _types_of(own[name]).labels for label in labels}
    return name, not ours.isdisjoint(theirs)


def _types_of(column: Column) -> Types:
    cells = (value if isinstance(value, list) else [value] for value in column.tolist())
    return Types.of([as_text(each) for each in cell if each is not None and each == each] for cell in cells)


def _typed(graph: Graph, of_vertices: str | None, of_edges: str | None) -> Graph:
    vertex_types = graph.vertex_types or (_types_of(graph.properties[of_vertices]) if of_vertices else None)
    edge_types = graph.edge_types or (_types_of(graph.edge_properties[of_edges]) if of_edges else None)
    return replace(graph, vertex_types=vertex_types, edge_types=edge_types)
