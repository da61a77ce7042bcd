"""Evaluate an unrolled pattern's expressions on a graph, for many rows at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ...model.arrays import BoolArray, IntArray, object_array
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from .folding import LOOP_OPERATORS, OF_ELEMENTS, TRUE, Correlated, ParallelSum, PathValue, Slot
from .functions import apply
from .index import index_of, types_or_none
from .syntax import (
    Constant,
    Expression,
    FunctionCall,
    HasLabels,
    Iteration,
    LabelExpression,
    MapLiteral,
    Operation,
    Property,
    Reduction,
    Variable,
    has_labels,
)
from .vectors import NUMBERS, Vector, apply_to_all, by_value

_STEPS_BY_VALUE = 50
"""Python takes about as long for one value as the search does for this many steps."""


@dataclass(frozen=True)
class Rows:
    """The position in the graph that each slot has in each row, and the values of loops' variables."""

    count: int
    slots: Mapping[Slot, IntArray]
    variables: Mapping[str, Vector] = field(default_factory=dict)
    are_all_edges: bool = False
    """Whether row n is edge n, so that a column can be used as it is."""

    def take(self, rows: IntArray) -> "Rows":
        return Rows(
            len(rows),
            {slot: positions[rows] for slot, positions in self.slots.items()},
            {name: vector.take(rows) for name, vector in self.variables.items()},
        )


def property_names(graph: Graph, of_edges: bool) -> list[str]:
    """A vertex also has its `id`, and an edge its `weight`, unless a property has that name."""
    if not of_edges:
        return ["id", *graph.properties]
    return ["weight", *filter(None, [graph.weight_name]), *graph.edge_properties]


class Evaluator:
    """`count` runs a subquery for each row of its arguments' positions, and `spend` is told of the work."""

    def __init__(
        self, graph: Graph, count: Callable[[Correlated, IntArray], IntArray], spend: Callable[[int], None]
    ) -> None:
        self.graph, self.count, self.spend = graph, count, spend

    def passing(self, conditions: list[Expression], rows: Rows) -> BoolArray:
        """Which rows meet all the conditions. Each is evaluated only for the rows that are left."""
        passes = np.ones(rows.count, dtype=bool)
        for condition in conditions:
            if passes.all():
                passes &= self.evaluate(condition, rows).is_true()
            elif len(left := np.flatnonzero(passes)):
                passes[left] = self.evaluate(condition, rows.take(left)).is_true()
        return passes

    def evaluate(self, expression: Expression, rows: Rows) -> Vector:
        match expression:
            case Constant(value):
                return Vector.of_values([value])
            case Operation("LIST", items) if all(isinstance(each, Constant) for each in items):
                return Vector.of_values([[each.value for each in items if isinstance(each, Constant)]])
            case Slot(_, is_edge):
                return Vector.of_column(rows.slots[expression])._replace(kind="edge" if is_edge else "vertex")
            case Variable(name):
                return rows.variables[name]
            case Property(subject, key):
                return self._property(self.evaluate(subject, rows), key, rows)
            case HasLabels(subject, labels):
                return self._has_labels(self._elements(subject, rows), labels)
            case Operation(
                "=" | "<>" | "IN" as name, (Property(Slot(is_edge=False), "id") as left, right)
            ) if "id" not in self.graph.properties:
                # Ids are text, also where the file had numbers.
                wanted = by_value(_as_id, [self.evaluate(right, rows)], rows.count)
                return self._apply(name, [self.evaluate(left, rows), wanted], rows)
            case FunctionCall(name, (subject,)) if name in OF_ELEMENTS:
                return self._look_up(name, self._elements(subject, rows))
            case Operation(name, operands) | FunctionCall(name, operands):
                return self._apply(name, [self.evaluate(each, rows) for each in operands], rows)
            case MapLiteral(keys, values):
                vectors = [self.evaluate(each, rows) for each in values]
                return by_value(lambda *row: dict(zip(keys, row, strict=True)), vectors, rows.count)
            case PathValue(vertices, edges):
                return self.evaluate(Operation("LIST", (*vertices, *edges)), rows)
            case Correlated(kind, _, arguments):
                columns = [self._elements(each, rows).data for each in arguments]
                counts = self.count(
                    expression, np.array(columns, dtype=np.int64).T if columns else np.zeros((1, 0), np.int64)
                )
                return Vector.of_column(counts > 0 if kind == "EXISTS" else counts)
            case ParallelSum():
                sums = self._parallel_sums(expression)
                return sums if rows.are_all_edges else sums.take(rows.slots[expression.edge])
        assert isinstance(expression, Iteration | Reduction)
        lists = [
            each if isinstance(each, list) else None
            for each in self.evaluate(expression.items, rows).values(rows.count)
        ]
        loop = self._iterate if isinstance(expression, Iteration) else self._reduce
        results = loop(expression, [each or [] for each in lists], rows)  # type: ignore[arg-type]
        return Vector.of_values(
            [None if items is None else each for items, each in zip(lists, results, strict=True)]
        )

    def _apply(self, name: str, vectors: list[Vector], rows: Rows) -> Vector:
        slow = any(each.kind == "object" and len(each.data) > 1 for each in vectors)
        self.spend(rows.count * _STEPS_BY_VALUE if slow else rows.count // 4)
        return apply_to_all(name, vectors, rows.count)

    def _elements(self, expression: Expression, rows: Rows) -> Vector:
        vector = self.evaluate(expression, rows)
        if vector.null.all() and vector.kind == "boolean":
            return Vector(np.zeros(len(vector.data), dtype=np.int64), vector.null, "vertex")
        if vector.kind not in ("vertex", "edge"):
            raise InputError(
                "The pattern has a list or a value where it needs one vertex or edge. "
                "For each of a path's, write `all(x IN r WHERE ...)`."
            )
        return vector

    def _property(self, subject: Vector, key: str, rows: Rows) -> Vector:
        if subject.kind not in ("vertex", "edge"):
            return self._apply("FIELD", [subject, Vector.of_values([key])], rows)
        graph, of_edges = self.graph, subject.kind == "edge"
        if key not in (known := property_names(graph, of_edges)):
            raise NotFoundError.among(f"{subject.kind} property", key, known)
        column = (
            graph.edge_properties.get(key, graph.weights)
            if of_edges
            else graph.properties.get(key, graph.ids)
        )
        is_whole = rows.are_all_edges and any(subject.data is each for each in rows.slots.values())
        values = Vector.of_column(column if is_whole else column[subject.data])
        is_time = of_edges and key == graph.time_name and values.kind in NUMBERS
        return Vector(values.data, values.null | subject.null, "seconds" if is_time else values.kind)

    def _labels(self, subject: Vector) -> tuple[IntArray, tuple[tuple[str, ...], ...]]:
        graph = self.graph
        given = (
            (graph.edge_types, graph.n_edges)
            if subject.kind == "edge"
            else (graph.vertex_types, graph.n_vertices)
        )
        types = types_or_none(*given)
        return types.codes[subject.data], types.labels

    def _has_labels(self, subject: Vector, wanted: LabelExpression) -> Vector:
        codes, labels = self._labels(subject)
        return Vector(
            np.array([has_labels(wanted, each) for each in labels], dtype=bool)[codes],
            subject.null,
            "boolean",
        )

    def _look_up(self, function: str, subject: Vector) -> Vector:
        if function == "id":
            return subject._replace(kind="integer")
        if subject.null.all():
            return Vector.of_values([None])
        if (function == "labels") != (subject.kind == "vertex"):
            raise InputError(
                f"{function}() does not take a {'relationship' if subject.kind == 'edge' else 'vertex'}."
            )
        if function in ("startnode", "endnode"):
            ends = self.graph.sources if function == "startnode" else self.graph.targets
            return Vector(ends[subject.data], subject.null, "vertex")
        codes, labels = self._labels(subject)
        names = [list(each) if function == "labels" else next(iter(each), None) for each in labels]
        found = Vector.of_column(object_array(names)[codes])
        return found._replace(null=found.null | subject.null)

    def _parallel_sums(self, total: ParallelSum) -> Vector:
        """For every edge of the graph."""
        graph = self.graph
        every = Rows(graph.n_edges, {total.edge: np.arange(graph.n_edges)}, are_all_edges=True)
        values = self.evaluate(total.value, every)
        if values.kind not in NUMBERS and not values.null.all():
            raise InputError("sum() takes numbers, and some of these values are none.")
        counted = ~values.null if total.among == TRUE else self.passing([total.among], every) & ~values.null
        pairs = index_of(graph).remembered(("pairs", total.directed), partial(_pairs, graph, total.directed))
        sums = np.bincount(
            pairs,
            np.broadcast_to(values.data if counted.all() else np.where(counted, values.data, 0), len(pairs)),
        )[pairs]
        return Vector.of_column(sums.astype(np.int64) if values.kind == "integer" else sums)

    def _iterate(self, loop: Iteration, lists: list[list[Any]], rows: Rows) -> list[Any]:
        """The items of all the rows' lists are laid end to end, and evaluated together."""
        lengths = list(map(len, lists))
        inside = rows.take(np.repeat(np.arange(rows.count), lengths))
        self.spend(inside.count * _STEPS_BY_VALUE)
        items = Vector.of_values(list(chain.from_iterable(lists)))
        inside = replace(inside, variables={**inside.variables, loop.variable: items})
        bodies = [loop.where or TRUE, *[loop.result or Variable(loop.variable)] * (loop.kind == "list")]
        columns = [
            self.evaluate(body, inside).values(inside.count) if inside.count else [] for body in bodies
        ]
        operands = list(chain.from_iterable(zip(*columns, strict=True)))
        spans = pairwise([0, *(np.cumsum(lengths) * len(bodies)).tolist()])
        results = [apply(LOOP_OPERATORS[loop.kind], *operands[start:stop]) for start, stop in spans]
        return [apply("NOT", each) for each in results] if loop.kind == "none" else results

    def _reduce(self, loop: Reduction, lists: list[list[Any]], rows: Rows) -> list[Any]:
        """The first items of all the rows' lists, then the second, and so on."""
        totals = self.evaluate(loop.initial, rows).values(rows.count)
        going = list(range(rows.count))
        for place in range(max(map(len, lists), default=0)):
            going = [row for row in going if place < len(lists[row])]
            self.spend((len(going) + 100) * _STEPS_BY_VALUE)
            inside = rows.take(np.array(going))
            own = {
                loop.total: Vector.of_values([totals[row] for row in going]),
                loop.variable: Vector.of_values([lists[row][place] for row in going]),
            }
            stepped = self.evaluate(loop.step, replace(inside, variables={**inside.variables, **own}))
            for row, total in zip(going, stepped.values(len(going)), strict=True):
                totals[row] = total
        return totals


def _as_id(value: Any) -> Any:
    return (
        list(map(_as_id, value)) if isinstance(value, list) else str(value) if type(value) is int else value
    )


def _pairs(graph: Graph, directed: bool) -> IntArray:
    """For each edge, a number that it shares with its parallels."""
    ends = (graph.sources, graph.targets) if directed else np.sort([graph.sources, graph.targets], axis=0)
    keys: IntArray = ends[0].astype(np.int64) * graph.n_vertices + ends[1]
    return np.unique(keys, return_inverse=True)[1]
