"""Read a pattern from Cypher's text, with the LALR parser that lark makes of `grammar.lark`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, reduce
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from ...model.errors import InputError, LimitError
from ...model.files import cache_folder
from ...model.limits import MAX_PATTERN_DEPTH, MAX_PATTERN_LENGTH
from .syntax import (
    END_OF_LIST,
    Clause,
    Constant,
    Expression,
    FunctionCall,
    HasLabels,
    Iteration,
    LabelOperation,
    MapLiteral,
    NodePattern,
    Operation,
    PathPart,
    PathPattern,
    Pattern,
    Projection,
    Property,
    QuantifiedPath,
    Quantifier,
    Reduction,
    RelationshipPattern,
    Selector,
    Subquery,
    Variable,
    conjunction,
    outside_subset,
)

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"'}
_OTHER_CYPHER = re.compile(
    r"(?i)(OPTIONAL\s+MATCH|ORDER\s+BY|LOAD\s+CSV|DETACH\s+DELETE|WITH|UNWIND|UNION|CALL|CREATE|MERGE|DELETE|SET"
    r"|REMOVE|FOREACH|SKIP|OFFSET|USING|USE|EXPLAIN|PROFILE|FINISH|ANY|IS(?:\s+NOT)?\s+(?:::|TYPED|NORMALIZED))(?!\w)"
)
_STACK_PER_LEVEL = 12
"""The most symbols that the parser holds for one level of nesting."""


@lru_cache(maxsize=64)
def parse_pattern(text: str) -> Pattern:
    """Read what follows MATCH in Cypher, or a whole `MATCH ... RETURN ...`.

    Parameters
    ----------
    text
        The pattern. docs/patterns.md lists what it can hold.

    Returns
    -------
    Pattern
        Its syntax tree. Names and functions are checked when it is matched.

    Examples
    --------
    >>> (path,) = parse_pattern("(a:Person)-[:KNOWS*1..3]->(b) WHERE a.age > 30").paths
    >>> path.parts[0].labels, path.parts[1].quantifier
    ('Person', Quantifier(least=1, most=3))
    """
    if len(text) > MAX_PATTERN_LENGTH:
        raise LimitError(f"A pattern can have at most {MAX_PATTERN_LENGTH:,} characters.")
    parsing = _parser().parse_interactive(text)
    try:
        last = None
        for last in parsing.iter_parse():  # noqa: B007
            if len(parsing.parser_state.state_stack) > _STACK_PER_LEVEL * MAX_PATTERN_DEPTH:
                raise _too_deep()
        pattern: Pattern = parsing.feed_eof(last)  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        raise _refusal(text, error) from None
    # The middle of `a < b < c` is in the tree twice, so nesting can also double its size at each level.
    if not pattern.size_within(MAX_PATTERN_DEPTH, 4 * MAX_PATTERN_LENGTH):
        raise _too_deep()
    return pattern


@cache
def _parser() -> Lark:
    # Making the tables takes longer than most searches, so lark keeps them on disk if it can.
    tables = cache_folder() / "pattern-grammar"
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    cached = str(tables) if tables.parent.is_dir() else False
    return Lark(grammar, start="pattern", parser="lalr", transformer=_TreeBuilder(), cache=cached)


def _too_deep() -> LimitError:
    return LimitError(f"A pattern can be nested at most {MAX_PATTERN_DEPTH} deep.")


def _refusal(text: str, error: UnexpectedInput) -> InputError:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        return InputError("The pattern ends too soon. A pattern looks like (a:Person)-[:KNOWS]->(b).")
    place = error.pos_in_stream or 0
    rest = text[place:]
    # A word that the grammar lacks can pass for a name, and then it is the next token that fails.
    before = re.search(r"\w+\s*$", text[max(place - 30, 0) : place])
    for start in rest, (before[0] if before else "") + rest:
        if other := _OTHER_CYPHER.match(start):
            name = " ".join(other[1].upper().split())
            return outside_subset("a WITH that does not begin `WITH *`" if name == "WITH" else name)
    if rest.startswith("$"):
        return InputError("A pattern takes no parameters. Write the value in its place.")
    if rest.startswith("!="):
        return InputError("Cypher writes `<>` for `!=`.")
    if rest.startswith("|") and "[" in text[:place]:
        return outside_subset("a pattern comprehension")
    if before and before[0].strip().upper() == "DISTINCT":
        return outside_subset("DISTINCT inside a function")
    advice = " A vertex goes in round brackets, as in (a)-->(b)." if "(" not in text[:place] else ""
    return InputError(f"The pattern cannot be read at character {place + 1}: {rest[:30]!r}.{advice}")


def _alternating(parts: Sequence[PathPart]) -> tuple[PathPart, ...]:
    """A path with the nodes that Cypher lets one leave out around a quantified path."""
    whole: list[PathPart] = []
    for part in parts:
        after_node = bool(whole) and isinstance(whole[-1], NodePattern)
        if isinstance(part, NodePattern):
            if after_node:
                raise InputError("Two vertices of the pattern need a relationship or a comma between them.")
        elif not after_node:
            if isinstance(part, RelationshipPattern) or (
                whole and isinstance(whole[-1], RelationshipPattern)
            ):
                raise InputError("A relationship of the pattern needs a vertex at each end.")
            whole.append(NodePattern())
        whole.append(part)
    if isinstance(whole[-1], RelationshipPattern):
        raise InputError("A relationship of the pattern needs a vertex at each end.")
    return (*whole, NodePattern()) if isinstance(whole[-1], QuantifiedPath) else tuple(whole)


def _path(parts: Sequence[Any], name: str | None, selector: Selector | None) -> PathPattern:
    if len(parts) == 1 and isinstance(parts[0], PathPattern):
        return replace(parts[0], name=name or parts[0].name, selector=selector)
    if any(isinstance(part, PathPattern) for part in parts):
        raise InputError("A path in brackets needs a quantifier, such as {1,3}, unless it is the whole path.")
    return PathPattern(_alternating(parts), name, selector)


def _quantifier(least: int, most: Token | None) -> Quantifier:
    if most is not None and int(most) < least:
        raise InputError(f"A path cannot repeat at least {least} and at most {most} times.")
    return Quantifier(least, None if most is None else int(most))


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])


@v_args(inline=True)
class _TreeBuilder(Transformer[Token, Pattern]):
    """A method for each rule of the grammar, which gets that rule's parts. A part left out is None."""

    def pattern(self, *parts: Any) -> Pattern:
        return Pattern(parts[:-1], *(parts[-1] or ()))

    def first_clause(self, paths: tuple[PathPattern, ...], where: Expression | None) -> Clause:
        return Clause(paths, where=where)

    def with_clause(self, *parts: Any) -> Clause:
        if any(each.name is None for each in parts[:-1]):
            raise InputError("Each value after `WITH *` needs a name: add `AS name`.")
        return Clause(definitions=parts[:-1], where=parts[-1])

    def returning(self, distinct: Token | None, items: Any, limit: Token | None) -> tuple[Any, ...]:
        return items, distinct is not None, None if limit is None else int(limit)

    def paths(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    projections = parts = detail = paths

    def projection(self, value: Expression, name: str | None) -> Projection:
        return Projection(value, name)

    def path(self, name: str | None, selector: Selector | None, parts: Sequence[Any]) -> PathPattern:
        return _path(parts, name, selector)

    def shortest_path(self, name: str | None, function: Token, parts: Sequence[Any]) -> PathPattern:
        if len(parts) != 3 or not isinstance(parts[1], RelationshipPattern):
            raise InputError(f"{function}() takes one relationship, as in (a)-[*]->(b).")
        return _path(parts, name, Selector(groups=function.lower().startswith("all"), function=True))

    def any_shortest(self) -> Selector:
        return Selector()

    def all_shortest(self) -> Selector:
        return Selector(groups=True)

    def selector(self, count: Token | None, groups: Token | None) -> Selector:
        if int(count or 1) < 1:
            raise InputError("SHORTEST needs a number above 0.")
        return Selector(int(count or 1), groups is not None)

    def group(
        self, name: str | None, parts: Sequence[Any], where: Expression | None, quantifier: Quantifier | None
    ) -> PathPattern | QuantifiedPath:
        path = _path(parts, name, None)
        where = conjunction(path.where, where)
        if quantifier is None:
            return replace(path, where=where)
        if path.name or len(path.parts) < 3 or any(getattr(each, "quantifier", None) for each in path.parts):
            raise InputError("A quantified path needs a relationship, and has no name or quantifier inside.")
        return QuantifiedPath(path.parts, quantifier, where)

    def node(self, name: Any, labels: Any, properties: MapLiteral | None, where: Any) -> NodePattern:
        return NodePattern(name, labels, properties or MapLiteral(), where)

    def relationship(self, left: Token | None, detail: Any, right: Token | None) -> RelationshipPattern:
        name, labels, length, properties, where = detail or (None,) * 5
        arrow = "-" if bool(left) == bool(right) else "<-" if left else "->"
        return RelationshipPattern(name, labels, properties or MapLiteral(), where, arrow, length)

    def link(self, relationship: RelationshipPattern, quantifier: Quantifier | None) -> RelationshipPattern:
        if quantifier and relationship.quantifier:
            raise InputError("A relationship can have a length or a quantifier, but not both.")
        return replace(relationship, quantifier=quantifier or relationship.quantifier)

    def exactly(self, count: Token | None) -> Quantifier:
        return _quantifier(int(count or 1), count)

    def length(self, least: Token | None, most: Token | None) -> Quantifier:
        return _quantifier(int(least or 1), most)

    def quantifier(self, least: Token | None, most: Token | None) -> Quantifier:
        return _quantifier(int(least or 0), most)

    def one_or_more(self) -> Quantifier:
        return Quantifier(1, None)

    def any_number(self) -> Quantifier:
        return Quantifier(0, None)

    def all_labels(self, *labels: Any) -> Any:
        return LabelOperation("&", labels) if len(labels) > 1 else labels[0]

    labels = all_labels

    def any_label(self, *labels: Any) -> LabelOperation:
        return LabelOperation("|", labels)

    def not_label(self, label: Any) -> LabelOperation:
        return LabelOperation("!", (label,))

    def some_label(self) -> LabelOperation:
        return LabelOperation("%")

    def expression(self, *operands: Expression) -> Expression:
        return Operation("OR", operands)

    def exclusive(self, *operands: Expression) -> Expression:
        return reduce(lambda left, right: Operation("XOR", (left, right)), operands)

    def conjunction(self, *operands: Expression) -> Expression | None:
        return conjunction(*operands)

    def negated(self, operand: Expression) -> Expression:
        return Operation("NOT", (operand,))

    def path_predicate(self, *parts: PathPart) -> Expression:
        return Subquery("EXISTS", Pattern((Clause((PathPattern(parts),)),)))

    def comparison(self, *parts: Any) -> Expression | None:
        return conjunction(*(self.binary(*parts[at : at + 3]) for at in range(0, len(parts) - 1, 2)))

    def binary(self, left: Expression, operator: Token, right: Expression) -> Expression:
        return Operation(" ".join(operator.upper().split()), (left, right))

    def null_test(self, operand: Expression, test: Token) -> Expression:
        return Operation(" ".join(test.upper().split()), (operand,))

    def signed(self, sign: Token, operand: Expression) -> Expression:
        if sign == "+":
            return operand
        is_number = isinstance(operand, Constant) and operand.kind in ("int", "float")
        return Constant(-operand.value) if is_number else Operation("NEGATE", (operand,))  # type: ignore[attr-defined]

    def labelled(self, subject: Expression, labels: Any) -> Expression:
        return HasLabels(subject, labels)

    def lookup(self, subject: Expression, key: str) -> Expression:
        return Property(subject, key)

    def index(self, items: Expression, place: Expression) -> Expression:
        return Operation("INDEX", (items, place))

    def slice(self, items: Expression, start: Expression | None, stop: Expression | None) -> Expression:
        return Operation("SLICE", (items, start or Constant(0), stop or END_OF_LIST))

    def number(self, token: Token) -> Expression:
        digits = token.lower()
        if not (digits.isdigit() or digits.startswith("0x")):
            if (number := float(digits)) < float("inf"):
                return Constant(number)
        elif len(digits) < 30 and (whole := int(digits, 16 if "x" in digits else 10)) <= 2**63:
            return Constant(whole)
        raise InputError(f"The number {token[:30]} is too large.")

    def string(self, token: Token) -> Expression:
        return Constant(re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|.)", _unescaped, token[1:-1]))

    def keyword_value(self, token: Token) -> Expression:
        return Constant({"true": True, "false": False, "null": None}[token.lower()])

    def variable(self, name: str) -> Expression:
        return Variable(name)

    def list_literal(self, *items: Expression) -> Expression:
        return Operation("LIST", items)

    def call(self, token: Token, *arguments: Expression) -> Expression:
        function = token.lower()
        match function, arguments:
            case "exists", (Subquery("EXISTS") as subquery,):
                return subquery
            case "exists", (Property() as value,):
                return Operation("IS NOT NULL", (value,))
            case "size", (Subquery("EXISTS", pattern),):
                return Subquery("COUNT", pattern)
        return FunctionCall(function, arguments)

    def count_all(self) -> Expression:
        return FunctionCall("count", ())

    def iteration(self, kind: Token, variable: str, items: Expression, where: Expression) -> Expression:
        return Iteration(kind.lower(), variable, items, where)

    def comprehension(self, variable: str, items: Expression, where: Any, result: Any) -> Expression:
        return Iteration("list", variable, items, where, result)

    def reduction(self, *parts: Any) -> Expression:
        return Reduction(*parts)

    def case(self, subject: Expression | None, *parts: Any) -> Expression:
        operands = [*parts[:-1], parts[-1] or Constant(None)]
        if subject is not None:
            operands[:-1:2] = [Operation("=", (subject, value)) for value in operands[:-1:2]]
        return Operation("CASE", tuple(operands))

    def subquery(self, kind: Token, pattern: Pattern) -> Expression:
        return Subquery(kind.upper(), pattern)

    def map(self, *entries: Any) -> MapLiteral:
        return MapLiteral(entries[::2], entries[1::2])

    def name(self, token: Token) -> str:
        if token[0] != "`":
            return str(token)
        return re.sub(r"\\(u[0-9a-fA-F]{4})", _unescaped, token[1:-1].replace("``", "`"))
