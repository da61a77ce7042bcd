"""The syntax tree of a pattern: the part of Cypher 5 that says what to match.

`parser.py` reads it, `printer.py` writes it back, and `matcher.py` finds it in a graph. Every record
is immutable and hashable.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from ...model.errors import InputError

_Tree = TypeVar("_Tree", bound="Syntax")


@dataclass(frozen=True)
class Syntax:
    """Any part of the tree."""

    def children(self) -> list["Syntax"]:
        """The parts directly below this one, in the order in which they are written."""
        found = []
        for value in vars(self).values():
            if isinstance(value, Syntax):
                found.append(value)
            elif type(value) is tuple:
                found += [each for each in value if isinstance(each, Syntax)]
        return found

    def walk(self) -> Iterator["Syntax"]:
        """This part and all below it."""
        waiting: list[Syntax] = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += part.children()[::-1]

    def size_within(self, deepest: int, largest: int) -> int:
        """How many parts it has, or 0 if it is deeper or larger than this."""
        level: list[Syntax] = [self]
        size = 0
        for _ in range(deepest):
            size += len(level)
            level = [child for part in level for child in part.children()]
            if not level or size + len(level) > largest:
                break
        return 0 if level else size

    def with_children(self: _Tree, change: Callable[[Any], "Syntax"]) -> _Tree:
        """A copy in which `change` was applied to each part directly below."""

        def changed(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Syntax) else value

        return type(self)(*map(changed, vars(self).values()))


@dataclass(frozen=True)
class LabelOperation(Syntax):
    operator: str
    """`&`, `|`, `!`, or `%` for any label at all."""
    operands: tuple["LabelExpression", ...] = ()


LabelExpression: TypeAlias = str | LabelOperation


@dataclass(frozen=True)
class Expression(Syntax):
    """A condition, or a value in one."""


@dataclass(frozen=True)
class Constant(Expression):
    value: Any
    kind: str = field(default="", repr=False)
    """The name of the value's type, without which 1, 1.0 and true would be equal trees."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", type(self.value).__name__)


END_OF_LIST = Constant(2**31 - 1)
"""Where the slice `x[i..]` stops."""


@dataclass(frozen=True)
class Variable(Expression):
    name: str


@dataclass(frozen=True)
class Property(Expression):
    subject: Expression
    key: str


@dataclass(frozen=True)
class HasLabels(Expression):
    subject: Expression
    labels: LabelExpression


@dataclass(frozen=True)
class Operation(Expression):
    """An operator as Cypher spells it, in capitals, or one of these forms.

    `NEGATE` is `-x`, `LIST` is `[x, y]`, `INDEX` is `x[i]` and `SLICE` is `x[i..j]`. `CASE` has each test
    followed by its result, and last the result otherwise. `AND` and `OR` take any number of operands.
    """

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class FunctionCall(Expression):
    function: str
    """In lower case."""
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class MapLiteral(Expression):
    keys: tuple[str, ...] = ()
    values: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Iteration(Expression):
    """`all`, `any`, `none` or `single(variable IN items WHERE where)`, or the `list` `[... | result]`."""

    kind: str
    variable: str
    items: Expression
    where: Expression | None = None
    result: Expression | None = None


@dataclass(frozen=True)
class Reduction(Expression):
    """`reduce(total = initial, variable IN items | step)`"""

    total: str
    initial: Expression
    variable: str
    items: Expression
    step: Expression


@dataclass(frozen=True)
class Subquery(Expression):
    """`EXISTS`, `COUNT` or `COLLECT { MATCH ... }`."""

    kind: str
    pattern: "Pattern"


@dataclass(frozen=True)
class NodePattern(Syntax):
    name: str | None = None
    labels: LabelExpression | None = None
    properties: MapLiteral = field(default_factory=MapLiteral)
    where: Expression | None = None


@dataclass(frozen=True)
class Quantifier(Syntax):
    least: int
    most: int | None
    """None for no bound."""


@dataclass(frozen=True)
class RelationshipPattern(Syntax):
    name: str | None = None
    labels: LabelExpression | None = None
    properties: MapLiteral = field(default_factory=MapLiteral)
    where: Expression | None = None
    arrow: str = "->"
    """`->`, `<-` or `-`."""
    quantifier: Quantifier | None = None


@dataclass(frozen=True)
class QuantifiedPath(Syntax):
    """`((x)-[r]->(y) WHERE ...){1,5}`. Inside it a name is one vertex or edge, and outside a list of them."""

    parts: tuple["PathPart", ...]
    quantifier: Quantifier
    where: Expression | None = None


PathPart: TypeAlias = NodePattern | RelationshipPattern | QuantifiedPath


@dataclass(frozen=True)
class Selector(Syntax):
    """Keeps the `count` shortest paths between each two ends or, with `groups`, all of that many lengths."""

    count: int = 1
    groups: bool = False
    function: bool = False
    """Written as `shortestPath()` or `allShortestPaths()`, which apply their clause's WHERE first."""


@dataclass(frozen=True)
class PathPattern(Syntax):
    parts: tuple[PathPart, ...]
    """Nodes, with a relationship or a quantified path between each and the next."""
    name: str | None = None
    selector: Selector | None = None
    where: Expression | None = None
    """As in `SHORTEST 1 (p = (a)-->+(b) WHERE ...)`, where it holds before the shortest are chosen."""


@dataclass(frozen=True)
class Projection(Syntax):
    """One item of a WITH or a RETURN."""

    value: Expression
    name: str | None = None


@dataclass(frozen=True)
class Clause(Syntax):
    """`MATCH paths WHERE ...`, or with no paths `WITH *, definitions WHERE ...`."""

    paths: tuple[PathPattern, ...] = ()
    definitions: tuple[Projection, ...] = ()
    where: Expression | None = None


@dataclass(frozen=True)
class Pattern(Syntax):
    """An occurrence holds all that the clauses match, and all that a COLLECT in a WITH or RETURN matches."""

    clauses: tuple[Clause, ...]
    returned: tuple[Projection, ...] = ()
    distinct: bool = False
    limit: int | None = None

    @property
    def paths(self) -> list[PathPattern]:
        return [path for clause in self.clauses for path in clause.paths]


def conjunction(*conditions: Expression | None) -> Expression | None:
    """The conditions that are given, joined by AND."""
    parts = tuple(part for condition in conditions for part in conjuncts(condition))
    return Operation("AND", parts) if len(parts) > 1 else next(iter(parts), None)


def conjuncts(condition: Expression | None) -> tuple[Expression, ...]:
    """The inverse of `conjunction`."""
    if isinstance(condition, Operation) and condition.operator == "AND":
        return tuple(part for operand in condition.operands for part in conjuncts(operand))
    return () if condition is None else (condition,)


def has_labels(wanted: LabelExpression | None, labels: tuple[str, ...]) -> bool:
    """Whether a vertex or edge with `labels` fits a label expression."""
    if not isinstance(wanted, LabelOperation):
        return wanted is None or wanted in labels
    fits = [has_labels(operand, labels) for operand in wanted.operands]
    return {"&": all(fits), "|": any(fits), "!": not any(fits), "%": bool(labels)}[wanted.operator]


def label_names(wanted: LabelExpression | None) -> list[str]:
    if isinstance(wanted, LabelOperation):
        return [name for operand in wanted.operands for name in label_names(operand)]
    return [] if wanted is None else [wanted]


def outside_subset(what: str) -> InputError:
    """The refusal of valid Cypher that a pattern cannot hold."""
    return InputError(
        f"A pattern cannot hold {what}. To run any read-only Cypher on a stored graph, give it as "
        "`candidates`: each row that it returns is then a candidate."
    )
