"""Partial evaluation of a pattern's conditions, and the records of the pattern of fixed size that results.

Once the length of a path is known, `all(i IN range(...) WHERE r[i].t < r[i + 1].t)` becomes one plain
comparison for each hop, which the search can use as it goes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import floor
from typing import Any, NamedTuple

from ...model.errors import InputError, LimitError, NotFoundError
from ...model.limits import MAX_UNROLLED_DEPTH, MAX_UNROLLED_PARTS
from .functions import COMPARISONS, apply, function_names
from .lengths import names_in
from .printer import expression_text
from .syntax import (
    Constant,
    Expression,
    FunctionCall,
    Iteration,
    MapLiteral,
    Operation,
    Pattern,
    Property,
    Reduction,
    Subquery,
    Variable,
    conjunction,
    outside_subset,
)

TRUE, FALSE, NULL = Constant(True), Constant(False), Constant(None)
OF_ELEMENTS = ("labels", "type", "startnode", "endnode", "id", "elementid")
"""The functions that look a vertex or an edge up in the graph."""
LOOP_OPERATORS = {"all": "AND", "any": "OR", "none": "OR", "single": "SINGLE", "list": "FILTER"}
"""What combines the tests of each kind of `Iteration`."""
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}
_UNKNOWN = object()


@dataclass(frozen=True)
class Slot(Expression):
    """One vertex or edge of an unrolled pattern."""

    number: int
    is_edge: bool = False


@dataclass(frozen=True)
class PathValue(Expression):
    vertices: tuple[Slot, ...]
    edges: tuple[Slot, ...]


@dataclass(frozen=True)
class Closure:
    """A pattern with what its free names stand for. The slots in those values are its `imported` ones."""

    pattern: Pattern
    names: tuple[str, ...] = ()
    values: tuple[Expression, ...] = ()
    imported: tuple[Slot, ...] = ()
    is_subquery: bool = False


@dataclass(frozen=True)
class Correlated(Expression):
    """A subquery, with an argument for each slot that it imports. Counting can stop at `enough`."""

    kind: str
    closure: Closure
    arguments: tuple[Expression, ...]
    enough: int | None = None


@dataclass(frozen=True)
class ParallelSum(Expression):
    """The sum of `value` over the edges that run like `edge` and meet `among`. Both speak of that slot."""

    edge: Slot
    value: Expression
    among: Expression
    directed: bool


class Hop(NamedTuple):
    source: int
    target: int
    directed: bool
    clause: int


@dataclass
class RigidPattern:
    """A pattern of fixed size. Imported vertices and edges come first, and such an edge has no hop."""

    vertex_names: list[str] = field(default_factory=list)
    edge_names: list[str] = field(default_factory=list)
    hops: dict[int, Hop] = field(default_factory=dict)
    """By the number of the edge."""
    conditions: list[Expression] = field(default_factory=list)
    """All must be true. Labels and property maps are among them."""
    paths: list[PathValue] = field(default_factory=list)
    collected: list[Correlated] = field(default_factory=list)
    distinct_by: list[Slot] | None = None
    """What a subquery's RETURN DISTINCT tells its rows apart by."""

    @property
    def is_impossible(self) -> bool:
        return any(isinstance(each, Constant) for each in self.conditions)


def slots_in(expression: Expression) -> list[Slot]:
    return list(dict.fromkeys(part for part in expression.walk() if isinstance(part, Slot)))


def substituted(expression: Expression, values: Mapping[Slot, Expression]) -> Expression:
    if isinstance(expression, Slot):
        return values[expression]
    if isinstance(expression, Constant):
        return expression
    return expression.with_children(lambda child: substituted(child, values))


class BeyondPartError(Exception):
    """A condition speaks of something that a part of a pattern does not have."""


def _value_of(expression: Expression) -> Any:
    """`_UNKNOWN` unless it is made of constants alone."""
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, MapLiteral) or _items(expression) is not None:
        values = [_value_of(each) for each in expression.children()]  # type: ignore[arg-type]
        if not any(each is _UNKNOWN for each in values):
            return (
                dict(zip(expression.keys, values, strict=True))
                if isinstance(expression, MapLiteral)
                else values
            )
    return _UNKNOWN


def _written(value: Any) -> Expression:
    """The inverse of `_value_of`."""
    if isinstance(value, dict):
        return MapLiteral(tuple(value), tuple(map(_written, value.values())))
    return Operation("LIST", tuple(map(_written, value))) if isinstance(value, list) else Constant(value)


def _items(expression: Expression) -> tuple[Expression, ...] | None:
    return (
        expression.operands if isinstance(expression, Operation) and expression.operator == "LIST" else None
    )


class PartialEvaluator:
    """Partial evaluation: puts slots for names, and works out whatever does not depend on the graph."""

    def __init__(self, rigid: RigidPattern, distinct: bool, lenient: bool) -> None:
        self.rigid, self.distinct, self.lenient, self.work = rigid, distinct, lenient, 0
        self.among: dict[Slot, list[Expression]] = {}
        """The conditions that are written inside each relationship's brackets."""

    def count_work(self, parts: int = 1) -> None:
        self.work += parts
        if self.work > MAX_UNROLLED_PARTS:
            raise LimitError(f"Written out in full, the pattern has more than {MAX_UNROLLED_PARTS:,} parts.")

    def named(self, value: Expression) -> Expression:
        """Check a value that gets a name. Used twice, it is there twice, so reduce() can swell it."""
        if not (size := value.size_within(MAX_UNROLLED_DEPTH, MAX_UNROLLED_PARTS)):
            raise LimitError(
                f"Written out in full, a value can be nested at most {MAX_UNROLLED_DEPTH} deep, "
                f"in {MAX_UNROLLED_PARTS:,} parts."
            )
        self.count_work(size)
        return value

    def fold(self, expression: Expression, scope: Mapping[str, Expression]) -> Expression:
        self.count_work()
        match expression:
            case Constant() | Slot():
                return expression
            case Variable(name) if name in scope:
                return scope[name]
            case Variable(name):
                raise BeyondPartError if self.lenient else NotFoundError.among("name", name, scope)
            case Iteration() | Reduction():
                return self._loop(expression, scope)
            case Subquery():
                return self._subquery(expression, scope)
            case Operation(
                operator,
                (FunctionCall("id" | "elementid", (left,)), FunctionCall("id" | "elementid", (right,))),
            ) if operator in COMPARISONS:
                places = (FunctionCall("id", (self.fold(each, scope),)) for each in (left, right))
                return Operation(operator, tuple(places))
            case Operation(operator, operands):
                return self._operation(operator, [self.fold(each, scope) for each in operands])
            case FunctionCall(function, arguments):
                return self._call(function, [self.fold(each, scope) for each in arguments])
        folded = expression.with_children(lambda child: self.fold(child, scope))
        if isinstance(folded, Property) and _items(folded.subject) is not None:
            raise InputError(
                f"A list has no property {folded.key!r}. For each hop, write `all(x IN r WHERE ...)`."
            )
        if isinstance(folded, Property) and (value := _value_of(folded.subject)) is not _UNKNOWN:
            return _written(apply("FIELD", value, folded.key))
        return folded

    def _operation(self, operator: str, operands: Sequence[Expression]) -> Expression:
        values = list(map(_value_of, operands))
        if operator not in ("LIST", "=~") and not any(value is _UNKNOWN for value in values):
            if self.lenient and operator == "INDEX":
                raise BeyondPartError
            return _written(apply(operator, *values))
        items = _items(operands[0]) if operands else None
        match operator, operands:
            case "AND" | "OR", _:
                decisive, neutral = (FALSE, TRUE) if operator == "AND" else (TRUE, FALSE)
                kept = tuple(each for each in operands if each != neutral)
                return (
                    decisive if decisive in kept else kept[0] if len(kept) == 1 else Operation(operator, kept)
                )
            case "NOT", [Operation(name, pair)] if name in _OPPOSITE:
                return Operation(_OPPOSITE[name], pair)
            case "NOT", [Operation("OR", alternatives)]:
                return self._operation("AND", [self._operation("NOT", [each]) for each in alternatives])
            case "INDEX", [_, Constant(int(place))] if items is not None:
                if self.lenient and not 0 <= place < len(items):
                    raise BeyondPartError
                return items[place] if -len(items) <= place < len(items) else NULL
            case "INDEX", [Slot() as slot, Constant(str(key))]:
                return Property(slot, key)
            case "SLICE", [_, Constant(int(start)), Constant(int(stop))] if items is not None:
                return Operation("LIST", items[start:stop])
            case "+", [left, right] if all(
                isinstance(each, Slot) or _items(each) is not None for each in operands
            ):
                self.count_work(len(items or ()) // 8)
                ours, theirs = (
                    (each,) if isinstance(each, Slot) else _items(each) or () for each in (left, right)
                )
                return Operation("LIST", (*ours, *theirs))
            case "IN", [Slot() as slot, among] if (others := _items(among)) is not None:
                return self._operation("OR", [self._operation("=", [slot, other]) for other in others])
            case "=" | "<>", [Slot() as left, Slot() as right]:
                if left == right or left.is_edge != right.is_edge or (self.distinct and not left.is_edge):
                    return Constant((left == right) == (operator == "="))
            case "CASE", [Constant(test), result, *rest]:
                return (
                    result if test is True else rest[0] if len(rest) == 1 else self._operation("CASE", rest)
                )
            case "FILTER", _ if all(isinstance(test, Constant) for test in operands[::2]):
                pairs = zip(operands[::2], operands[1::2], strict=True)
                return Operation("LIST", tuple(item for test, item in pairs if test == TRUE))
            case _, [Correlated("COUNT") as counted, Constant(int() | float() as number)] if (
                operator in COMPARISONS
            ):
                return Operation(
                    operator, (replace(counted, enough=floor(min(max(number, 0), 2**62)) + 1), operands[1])
                )
        return Operation(operator, tuple(operands))

    def _call(self, function: str, arguments: Sequence[Expression]) -> Expression:
        items = _items(arguments[0]) if arguments else None
        match function, arguments:
            case "nodes" | "relationships" | "length", [PathValue(vertices, edges)]:
                return (
                    Constant(len(edges))
                    if function == "length"
                    else Operation("LIST", vertices if function == "nodes" else edges)
                )
            case "nodes" | "relationships" | "length", _:
                raise InputError(
                    f"{function}() takes a path: name one, as in `p = (a)-[*]->(b)`. A list has a size()."
                )
            case "size" | "isempty", [_] if items is not None:
                return Constant(len(items) if function == "size" else not items)
            case "head" | "last", [given] if items is not None:
                return self._operation("INDEX", [given, Constant(0 if function == "head" else -1)])
            case "tail" | "reverse", [_] if items is not None:
                return Operation("LIST", items[1:] if function == "tail" else items[::-1])
            case "size", [Correlated("COLLECT") as collected]:
                return replace(collected, kind="COUNT")
            case "sum" | "count", _:
                return self._sum(function, arguments)
            case "id" | "elementid", _:
                raise outside_subset(
                    f"{function}(), other than compared with another. A vertex's id is `v.id`"
                )
            case _, [_] if function in OF_ELEMENTS:
                return FunctionCall(function, tuple(arguments))
        if function not in function_names():
            raise outside_subset(f"the function {function}()")
        values = list(map(_value_of, arguments))
        if any(value is _UNKNOWN for value in values):
            return FunctionCall(function, tuple(arguments))
        result = apply(function, *values)
        if (
            result is None
            and None not in values
            and function.startswith(("date", "time", "local", "duration"))
        ):
            raise InputError(f"{expression_text(FunctionCall(function, tuple(arguments)))} cannot be read.")
        self.count_work(len(result) if isinstance(result, list) else 0)
        return _written(result)

    def _sum(self, function: str, arguments: Sequence[Expression]) -> Expression:
        slots = slots_in(Operation("LIST", tuple(arguments)))
        if (
            len(arguments) != 1
            or len(slots) != 1
            or not slots[0].is_edge
            or slots[0].number not in self.rigid.hops
        ):
            raise outside_subset(f"{function}(), other than over the parallel edges of one relationship")
        (edge,), (value,) = slots, arguments
        if function == "count":
            value = Operation("CASE", (Operation("IS NULL", (value,)), Constant(0), Constant(1)))
        own = (each for each in self.among.get(edge, ()) if slots_in(each) == slots)
        among = conjunction(
            *(each for each in own if not any(isinstance(part, ParallelSum) for part in each.walk()))
        )
        return ParallelSum(edge, value, among or TRUE, self.rigid.hops[edge.number].directed)

    def _loop(self, loop: Iteration | Reduction, scope: Mapping[str, Expression]) -> Expression:
        over = self.fold(loop.items, scope)
        if (items := _items(over)) is None:
            # The list depends on the graph, so the loop stays. Its names are made unique, lest one be
            # captured.
            own = {
                key: f"{getattr(loop, key)} {self.work}"
                for key in ("variable", "total")
                if hasattr(loop, key)
            }
            inside = {**scope, **{getattr(loop, key): Variable(name) for key, name in own.items()}}
            bodies = {key: body for key in ("where", "result", "step") if (body := getattr(loop, key, None))}
            changes: dict[str, Any] = {key: self.fold(body, inside) for key, body in bodies.items()}
            if isinstance(loop, Reduction):
                changes["initial"] = self.fold(loop.initial, scope)
            return replace(loop, items=over, **own, **changes)  # type: ignore[arg-type]
        if isinstance(loop, Reduction):
            total = self.fold(loop.initial, scope)
            for item in items:
                total = self.named(self.fold(loop.step, {**scope, loop.total: total, loop.variable: item}))
            return total
        operands = []
        for item in items:
            inside = {**scope, loop.variable: item if isinstance(item, Slot | Constant) else self.named(item)}
            try:
                operands.append(self.fold(loop.where or TRUE, inside))
            except BeyondPartError:
                if loop.kind not in ("all", "none"):
                    raise
            if loop.kind == "list":
                operands.append(self.fold(loop.result, inside) if loop.result else item)
        combined = self._operation(LOOP_OPERATORS[loop.kind], operands)
        return self._operation("NOT", [combined]) if loop.kind == "none" else combined

    def _subquery(self, subquery: Subquery, scope: Mapping[str, Expression]) -> Expression:
        if self.lenient:
            raise BeyondPartError
        if any(path.selector for path in subquery.pattern.paths):
            raise outside_subset("a shortest path in a subquery")
        mentioned = sorted(names_in(subquery.pattern))
        values = {name: scope[name] for name in mentioned if name in scope}
        together = Operation("LIST", tuple(values.values()))
        if any(isinstance(value, Variable) for value in values.values()):
            raise outside_subset("a subquery that speaks of an item of a list property")
        outer = sorted(slots_in(together), key=lambda slot: slot.is_edge)
        vertices = sum(not slot.is_edge for slot in outer)
        inner = {
            slot: Slot(number - vertices * slot.is_edge, slot.is_edge) for number, slot in enumerate(outer)
        }
        renumbered = tuple(substituted(value, inner) for value in values.values())
        closure = Closure(
            subquery.pattern, tuple(values), renumbered, tuple(inner.values()), is_subquery=True
        )
        return Correlated(subquery.kind, closure, tuple(outer), 1 if subquery.kind == "EXISTS" else None)
