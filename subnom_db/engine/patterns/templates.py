"""Put an unrolled pattern in the terms of one graph, so that the search meets each condition early.

| A condition on | Becomes |
| --- | --- |
| Labels | A row in a table of types |
| One vertex, or one edge with its ends | A mask, evaluated in bulk beforehand |
| A value of one, compared with a value of another | Two columns, which the search compares as it goes |
| Anything else | A test of whole matches, a batch at a time |
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.columns import LARGEST_EXACT
from ...model.graph import Graph
from ...model.indexes import kept_index
from ..kernels.adjacency import EITHER, OUT, Adjacency, parts_of
from .backtracking import AT_MOST, DIFFERENT, EQUAL, LESS, NONE
from .conditions import Evaluator, Rows, property_names
from .folding import Correlated, RigidPattern, Slot, slots_in, substituted
from .functions import ORDERED, family
from .index import index_of, sorted_entries
from .plan import Template, ValueComparison, Window
from .syntax import (
    Constant,
    Expression,
    FunctionCall,
    HasLabels,
    LabelExpression,
    Operation,
    Property,
    has_labels,
)
from .vectors import NUMBERS, Vector, as_seconds

_Value = TypeVar("_Value")
_OPERATORS = {"<": LESS, "<=": AT_MOST, "=": EQUAL, "<>": DIFFERENT}
_MIRRORED = {">": "<", ">=": "<="}
_ROUNDING = 1e-12
"""The share by which `a - b < c` is loosened when it is searched for as `a < b + c`."""


class Fitted(NamedTuple):
    template: Template
    slots: dict[Slot, int]
    """The number in the template of each of the pattern's slots."""
    remaining: list[Expression]
    """The conditions that whole matches must still be tested for."""


class _Column(NamedTuple):
    """Values for every vertex, or every edge, of an expression in which that is slot 0."""

    expression: Expression
    of_edges: bool
    ranked_with: "_Column | None" = None
    """For values that are no numbers: the other column among whose values they are given ranks."""


class _Side(NamedTuple):
    slot: Slot
    column: _Column
    shift: float


_Compared = tuple[int, _Side | Slot, _Side | Slot]
"""An operator, with two values or two slots themselves."""


class TemplateMaker:
    """Keeps the masks and columns that the lengths and subqueries of one pattern share."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.index = graph, index_of(graph)
        self._kept: dict[Hashable, Any] = {}

    def fit(
        self, rigid: RigidPattern, evaluator: Evaluator, allowed: BoolArray | None, induced: bool
    ) -> Fitted:
        """`allowed` says which positions of the graph its vertices may have. `induced` needs every edge."""
        vertices = [Slot(number) for number in range(len(rigid.vertex_names))]
        edges = sorted(
            (Slot(number, True) for number in range(len(rigid.edge_names))),
            key=lambda edge: edge.number not in rigid.hops,
        )
        slots = {slot: number for number, slot in enumerate(vertices + edges)}
        own, compared, remaining = self._sorted(rigid, evaluator)
        hops, joined = list(rigid.hops.values()), edges[: len(rigid.hops)]

        labels = {slot: _labels_in(own[slot]) for slot in slots}
        vertex_rows = list(dict.fromkeys(labels[slot] for slot in vertices))
        edge_rows = list(dict.fromkeys(labels[slot] for slot in joined)) or [()]
        accepts_type = np.array([self._accepted(each, False) for each in vertex_rows])
        spans, types = self.index.spans(accepts_type), [vertex_rows.index(labels[slot]) for slot in vertices]
        ways = [OUT if hop.directed else EITHER for hop in hops]

        keys = {slot: self._mask_key(slot, own[slot], allowed) for slot in slots}
        masks = {
            key: self._remembered(key, partial(self._mask, *key, evaluator, allowed))
            for key in keys.values()
            if key
        }
        mask_starts, all_masks = self._joined(masks, bool)
        choices = [
            np.count_nonzero(masks[key]) if (key := keys[slot]) else spans[types[slot.number], 2]
            for slot in vertices
        ]
        needs_all = induced or not all(keys[edge] for edge in joined)
        usable = {} if needs_all else {key: masks[key] for edge in joined if (key := keys[edge])}
        host = self._remembered(("host", frozenset(usable)), partial(self._thinned, list(usable.values())))

        sides = [side for _, *pair in compared for side in pair if isinstance(side, _Side)]
        columns = {side.column: self._floats(side.column, evaluator) for side in sides}
        column_starts, values = self._joined(columns, np.float64)
        by_start = {column_starts[key]: (key, column) for key, column in columns.items()}

        template = Template(
            host=host,
            types=types,
            sources=[hop.source for hop in hops],
            targets=[hop.target for hop in hops],
            kinds=[3 * edge_rows.index(labels[edge]) + way for edge, way in zip(joined, ways, strict=True)],
            mask_starts=[mask_starts[key] if key else NONE for key in keys.values()],
            choices=np.array(choices, dtype=np.float64),
            accepts_type=accepts_type,
            spans=spans,
            accepts_kind=np.vstack([self._accepted_kinds(each) for each in edge_rows]),
            masks=all_masks,
            positions=self.index.positions,
            values=values,
            comparisons=[_numbered(each, slots, column_starts) for each in compared],
            windows=partial(self._windows, host, by_start),
            examined=frozenset(
                slots[slot] for each in (*remaining, *rigid.collected) for slot in slots_in(each)
            ),
            clauses=[hop.clause for hop in hops],
        )
        return Fitted(template, slots, remaining)

    def _sorted(
        self, rigid: RigidPattern, evaluator: Evaluator
    ) -> tuple[dict[Slot, list[Expression]], list[_Compared], list[Expression]]:
        """Each slot's own conditions, in which it is slot 0; those that the search compares; and the rest."""
        own: dict[Slot, list[Expression]] = defaultdict(list)
        compared: list[_Compared] = []
        remaining = []
        for condition in dict.fromkeys(rigid.conditions):
            used = slots_in(condition)
            if len(used) == 1 and (not used[0].is_edge or used[0].number in rigid.hops):
                own[used[0]].append(substituted(condition, {used[0]: Slot(0, used[0].is_edge)}))
                continue
            found, is_whole = self._comparisons(condition, evaluator) if len(used) == 2 else ([], False)
            compared += found
            if not is_whole and (edge := self._only_edge(rigid, used)):
                own[edge].append(substituted(condition, self._as_ends(rigid, edge)))
            elif not is_whole:
                remaining.append(condition)
        return own, compared, sorted(remaining, key=_has_subquery)

    def _remembered(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]

    def _joined(self, arrays: dict[Any, Any], dtype: type) -> tuple[dict[Any, int], Any]:
        """Where each array starts, and all of them end to end."""
        starts = dict(zip(arrays, np.cumsum([0, *map(len, arrays.values())]).tolist(), strict=False))
        return starts, self._remembered(
            ("joined", dtype, *arrays), partial(_end_to_end, list(arrays.values()), dtype)
        )

    def _thinned(self, masks: list[BoolArray]) -> Adjacency:
        """The graph without the edges that no mask lets through, if that leaves out enough to be worth it."""
        if not masks or np.count_nonzero(kept := reduce(np.logical_or, masks)) > len(kept) // 2:
            return self.index.adjacency
        return self.index.with_edges(self.graph, np.flatnonzero(kept))

    def _accepted(self, wanted: tuple[LabelExpression, ...], of_edges: bool) -> BoolArray:
        """For each type of the graph, whether it fits all these label expressions."""
        types = (self.index.edge_labels if of_edges else self.index.vertex_labels).labels
        return self.index.remembered(
            ("accepted", wanted, of_edges),
            lambda: np.array(
                [all(has_labels(each, labels) for each in wanted) for labels in types], dtype=bool
            ),
        )

    def _accepted_kinds(self, wanted: tuple[LabelExpression, ...]) -> BoolArray:
        """A row for each way that the relationship can run."""
        edge_type, _, way = parts_of(np.arange(self.index.n_kinds))
        ways = np.arange(3)[:, None]
        return self._accepted(wanted, True)[edge_type] & ((way == ways) | (ways == EITHER))  # type: ignore[no-any-return]

    def _mask_key(
        self, slot: Slot, conditions: list[Expression], allowed: BoolArray | None
    ) -> tuple[tuple[Expression, ...], bool, bool] | None:
        is_limited = allowed is not None and not slot.is_edge
        if not is_limited and all(map(_is_own_label, conditions)):
            return None
        # The cheap conditions come first, and spare the others the rows that fail.
        ordered = sorted(
            conditions, key=lambda each: (_has_subquery(each), not _is_own_label(each), repr(each))
        )
        return tuple(dict.fromkeys(ordered)), slot.is_edge, is_limited

    def _every(self, of_edges: bool) -> Rows:
        """Vertices are in the order of the index."""
        positions = np.arange(self.graph.n_edges) if of_edges else self.index.positions
        return Rows(len(positions), {Slot(0, of_edges): positions}, are_all_edges=of_edges)

    def _mask(
        self,
        conditions: Sequence[Expression],
        of_edges: bool,
        is_limited: bool,
        evaluator: Evaluator,
        allowed: BoolArray | None,
    ) -> BoolArray:
        rows = self._every(of_edges)
        if of_edges or (named := self._named(conditions)) is None:
            mask = evaluator.passing(list(conditions), rows)
        else:
            mask = np.zeros(rows.count, dtype=bool)
            mask[named] = evaluator.passing(list(conditions), rows.take(named))
        return mask & allowed[self.index.positions] if is_limited and allowed is not None else mask

    def _named(self, conditions: Sequence[Expression]) -> IntArray | None:
        """If a condition gives a vertex's id, the one vertex or none that has it. The rest need no look."""
        for condition in conditions if "id" not in self.graph.properties else ():
            match condition:
                case Operation("=", (Property(Slot(), "id"), Constant(str(vertex)))):
                    position = self.graph.position_of.get(vertex)
                    return self.index.vertex_at[[] if position is None else [position]]
        return None

    def _only_edge(self, rigid: RigidPattern, used: list[Slot]) -> Slot | None:
        """An edge with an arrow whose ends, with itself, are all the slots that are used."""
        for number, hop in rigid.hops.items():
            edge = Slot(number, True)
            # Of two vertices alone, whole matches are usually far fewer than edges, unless a path repeats.
            is_worth_it = edge in used or (bool(used) and len(rigid.hops) > 2)
            if is_worth_it and hop.directed and set(used) <= {edge, Slot(hop.source), Slot(hop.target)}:
                return edge
        return None

    def _as_ends(self, rigid: RigidPattern, edge: Slot) -> dict[Slot, Expression]:
        hop, own = rigid.hops[edge.number], Slot(0, True)
        return {
            edge: own,
            Slot(hop.source): FunctionCall("startnode", (own,)),
            Slot(hop.target): FunctionCall("endnode", (own,)),
        }

    def _comparisons(self, condition: Expression, evaluator: Evaluator) -> tuple[list[_Compared], bool]:
        """What the search can compare of a condition on two slots, and whether that is all of it."""
        if (
            not isinstance(condition, Operation)
            or _MIRRORED.get(condition.operator, condition.operator) not in _OPERATORS
        ):
            return [], False
        name = _MIRRORED.get(condition.operator, condition.operator)
        left, right = condition.operands[:: -1 if condition.operator in _MIRRORED else 1]
        if isinstance(left, Slot) and isinstance(right, Slot):
            return ([(_OPERATORS[name], left, right)], True) if name in ("=", "<>") else ([], False)
        if sides := self._sides(left, right, evaluator):
            return [(_OPERATORS[name], *sides)], True
        match left, right:
            case (Operation("-", pair), Constant(int() | float() as room)) if name != "<>":
                differences = [(pair, room)]
            case (Constant(int() | float() as room), Operation("-", pair)) if name != "<>":
                differences = [(pair[::-1], -room)]
            case (FunctionCall("abs", (Operation("-", pair),)), Constant(int() | float() as room)) if (
                name != "<>"
            ):
                differences = [(pair, room), (pair[::-1], room)]
            case _:
                return [], False
        found: list[_Compared] = []
        for pair, room in differences:
            if (sides := self._sides(pair[0], pair[1], evaluator)) and sides[0].column.ranked_with is None:
                sizes = [
                    np.nanmax(np.abs(self._floats(each.column, evaluator)), initial=0) + abs(each.shift)
                    for each in sides
                ]
                shift = sides[1].shift + room + _ROUNDING * (sum(sizes) + abs(room))
                found += [(AT_MOST, sides[0], sides[1]._replace(shift=shift))] * bool(np.isfinite(shift))
        return found, False

    def _sides(self, left: Expression, right: Expression, evaluator: Evaluator) -> tuple[_Side, _Side] | None:
        """None unless each is of one slot, and floats can stand for their values."""
        if (
            len(slots_in(left)) != 1
            or len(slots_in(right)) != 1
            or _has_subquery(Operation("LIST", (left, right)))
        ):
            return None
        ours, theirs = self._side(left, evaluator), self._side(right, evaluator)
        if self._is_numeric(ours.column, evaluator) and self._is_numeric(theirs.column, evaluator):
            return ours, theirs
        ours, theirs = (
            side._replace(column=side.column._replace(ranked_with=other.column))
            for side, other in ((ours, theirs), (theirs, ours))
        )
        is_ranked = not (ours.shift or theirs.shift) and self._ranks(ours.column, evaluator) is not None
        return (ours, theirs) if is_ranked else None

    def _side(self, expression: Expression, evaluator: Evaluator) -> _Side:
        """A constant that is added is kept apart, so that all of a path's comparisons share one column."""
        (slot,) = slots_in(expression)
        column = _Column(substituted(expression, {slot: Slot(0, slot.is_edge)}), slot.is_edge)
        match column.expression:
            case Operation("+" | "-" as sign, (base, Constant(value, kind))) if kind in (
                "int",
                "float",
                "Duration",
            ):
                plain = column._replace(expression=base)
                is_time = kind == "Duration" and self._vector(plain, evaluator).kind == "seconds"
                shift = value if kind != "Duration" else as_seconds(value) if is_time else None
                if (
                    shift is not None
                    and abs(shift) < LARGEST_EXACT / 2
                    and self._is_numeric(plain, evaluator)
                ):
                    return _Side(slot, plain, float(shift if sign == "+" else -shift))
        return _Side(slot, column, 0.0)

    def _vector(self, column: _Column, evaluator: Evaluator) -> Vector:
        def evaluated() -> Vector:
            rows = self._every(column.of_edges)
            vector = evaluator.evaluate(column.expression, rows)
            return Vector(
                np.resize(vector.data, rows.count) if len(vector.data) == 1 else vector.data, *vector[1:]
            )

        return self._remembered(("vector", *column[:2]), evaluated)

    def _as_stored(self, column: _Column) -> FloatArray | None:
        """A property of edges that is floats already. In a large graph, most of it is never read."""
        match column:
            case _Column(Property(Slot(), key), True, None) if key in property_names(self.graph, True):
                values = self.graph.edge_properties.get(key, self.graph.weights)
                return values if values.dtype == np.float64 else None
        return None

    def _is_numeric(self, column: _Column, evaluator: Evaluator) -> bool:
        if self._as_stored(column) is not None:
            return True
        data, _, kind = self._vector(column, evaluator)
        return kind in NUMBERS and (
            kind != "integer"
            or self._remembered(("small", column), lambda: np.abs(data).max(initial=0) < LARGEST_EXACT / 2)
        )

    def _ranks(self, column: _Column, evaluator: Evaluator) -> dict[Any, int] | None:
        """Of the values of both columns, if any two of them are in order."""
        pair = frozenset(_Column(*each[:2]) for each in (column, column.ranked_with) if each)

        def ranked() -> dict[Any, int] | None:
            vectors = [self._vector(each, evaluator) for each in pair]
            values = [value for each in vectors for value in each.values(len(each.data)) if value is not None]
            families = set(map(family, values))
            if len(families) > 1 or not families <= ORDERED:
                return None
            return {value: rank for rank, value in enumerate(sorted(set(values)))}

        return self._remembered(("ranks", pair), ranked)

    def _floats(self, column: _Column, evaluator: Evaluator) -> FloatArray:
        if (stored := self._as_stored(column)) is not None:
            return stored
        vector = self._vector(column, evaluator)
        if column.ranked_with is None:
            return self._remembered(("floats", column), vector.floats)
        ranks = self._ranks(column, evaluator) or {}
        return self._remembered(
            ("floats", column),
            lambda: np.array(
                [ranks.get(value, np.nan) for value in vector.values(len(vector.data))], dtype=np.float64
            ),
        )

    def _windows(
        self, host: Adjacency, columns: dict[int, tuple[_Column, FloatArray]], wanted: tuple[Window, ...]
    ) -> tuple[list[int], IntArray, FloatArray]:
        def window(values: FloatArray, of_edges: bool, way: int) -> tuple[IntArray, FloatArray]:
            if way != NONE:
                return sorted_entries(host, values, of_edges, way)
            order = np.argsort(values, kind="stable").astype(np.int32)
            return order, values[order]

        def kept(start: int, of_edges: bool, way: int) -> Sequence[Any]:
            """The order by a property of the whole graph serves every later query."""
            column, values = columns[start]
            make = partial(window, values, of_edges, way)
            match column:
                case _Column(Property(Slot(), key), _, None) if host is self.index.adjacency:
                    return kept_index(self.graph, f"window {of_edges} {way} {key}", make)
            return make()

        keys = {each: ("window", columns[each[0]][0], each[2], id(host)) for each in wanted}
        # Sorted, so that all the lengths of a path share one copy.
        made = {
            key: self._remembered(key, partial(kept, start, of_edges, way))
            for (start, of_edges, way), key in sorted(keys.items())
        }
        starts, entries = self._joined({key: each[0] for key, each in made.items()}, np.int32)
        return (
            [starts[key] for key in keys.values()],
            entries,
            self._joined({key: each[1] for key, each in made.items()}, np.float64)[1],
        )


def _numbered(compared: _Compared, slots: dict[Slot, int], starts: dict[_Column, int]) -> ValueComparison:
    operator, left, right = compared
    if isinstance(left, Slot) and isinstance(right, Slot):
        return ValueComparison(operator, slots[left], NONE, slots[right], NONE)
    assert isinstance(left, _Side) and isinstance(right, _Side)
    places = slots[left.slot], starts[left.column], slots[right.slot], starts[right.column]
    return ValueComparison(operator, *places, left.shift, right.shift)


def _labels_in(conditions: list[Expression]) -> tuple[LabelExpression, ...]:
    return tuple(each.labels for each in conditions if isinstance(each, HasLabels) and _is_own_label(each))


def _end_to_end(arrays: list[Any], dtype: type) -> Any:
    return (
        np.require(arrays[0], dtype, ["C", "W"])
        if len(arrays) == 1
        else np.concatenate([np.zeros(0, dtype), *arrays])
    )


def _is_own_label(condition: Expression) -> bool:
    return isinstance(condition, HasLabels) and isinstance(condition.subject, Slot)


def _has_subquery(condition: Expression) -> bool:
    return any(isinstance(part, Correlated) for part in condition.walk())
