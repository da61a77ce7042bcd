"""Write a pattern as Cypher. Names and text are quoted, so that they cannot be read as code."""

import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import count
from typing import Any

from ...model.errors import InputError
from .syntax import (
    END_OF_LIST,
    Clause,
    Constant,
    Expression,
    FunctionCall,
    HasLabels,
    Iteration,
    LabelExpression,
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
    Subquery,
    Variable,
)

_RESERVED = "match where with return limit distinct as or xor and not in case when then else true false null"
_LEVELS = [
    ["OR"],
    ["XOR"],
    ["AND"],
    ["NOT"],
    ["=", "<>", "<", "<=", ">", ">="],
    ["IN", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~", "IS NULL", "IS NOT NULL"],
    ["+", "-"],
    ["*", "/", "%"],
    ["^"],
    ["NEGATE"],
]
_BINDING = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_TIGHTEST = len(_LEVELS)


def pattern_text(pattern: Pattern) -> str:
    """The text that `parse_pattern` reads as this tree.

    >>> from subnom_db.engine.patterns.parser import parse_pattern
    >>> pattern_text(parse_pattern("match (a:A)-[r*..3]->(b) where not (a)--(b)"))
    '(a:A)-[r]->{1,3}(b) WHERE NOT EXISTS { MATCH (a)--(b) }'
    """
    return _statement(pattern).removeprefix("MATCH ")


def cypher_statement(pattern: Pattern) -> str:
    """A whole statement, each of whose rows in Neo4j is an occurrence, with its paths as `path1`, `path2`...

    Neo4j lets a match use a vertex twice, so a condition rules that out. `parse_pattern` reads the result.

    >>> from subnom_db.engine.patterns.parser import parse_pattern
    >>> print(cypher_statement(parse_pattern("(a)-->(b)")))  # doctest: +ELLIPSIS
    MATCH path1 = (a)-->(b) WITH * WHERE size(reduce(...)) >= length(path1) + 1 RETURN *
    """
    parts = list(pattern.walk())
    calls = (part for clause in pattern.clauses for part in clause.walk() if isinstance(part, FunctionCall))
    if any(call.function in ("sum", "count") for call in calls):
        raise InputError("Cypher has no sum() or count() over parallel edges in a condition.")
    taken = {getattr(part, "name", None) for part in parts}
    names = (name for number in count(1) if (name := f"path{number}") not in taken)
    clauses = [
        replace(clause, paths=tuple(replace(path, name=path.name or next(names)) for path in clause.paths))
        for clause in pattern.clauses
    ]
    named = replace(pattern, clauses=tuple(clauses))
    paths = [quoted(path.name or "") for path in named.paths]
    nodes = " + ".join(f"nodes({path})" for path in paths)
    different = f"reduce(seen = [], n IN {nodes} | CASE WHEN n IN seen THEN seen ELSE seen + [n] END)"
    # A path has one vertex more than its length, and a name that comes again is not another vertex.
    terms, more = [f"length({path})" for path in paths], len(paths) - _repeats([*named.paths])
    for part in (part for path in named.paths for part in path.parts):
        if isinstance(part, QuantifiedPath) and (again := _repeats([part])):
            name = next(given for each in part.parts if (given := getattr(each, "name", None)))
            terms.append(f"{-again} * size({quoted(name)})")
    distinct = f"WITH * WHERE size({different}) >= {' + '.join(terms)} {'-' if more < 0 else '+'} {abs(more)}"
    collecting = [
        each for each in pattern.returned if any(isinstance(part, Subquery) for part in each.walk())
    ]
    limit = "" if pattern.limit is None else f" LIMIT {pattern.limit}"
    returned = ", ".join(["*", *map(_projection, collecting)])
    return f"{' '.join(map(_clause, clauses))} {distinct} RETURN {returned}{limit}"


def quoted(name: str) -> str:
    """A name, label or key, in backticks unless it is a plain word."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and name.lower() not in _RESERVED.split():
        return name
    # Neo4j reads \u0060 as a backtick even here, so a backslash before a `u` is escaped in the same way.
    return "`" + name.replace("`", "``").replace("\\u", "\\u005Cu") + "`"


def literal(value: Any) -> str:
    """A Python value as Cypher writes it.

    >>> print(literal(["O'Hara", 2.5, None, date(2024, 3, 1), timedelta(days=1)]))
    ['O\\'Hara', 2.5, null, date('2024-03-01'), duration({seconds: 86400})]
    """
    match value:
        case None | bool():
            return "null" if value is None else str(value).lower()
        case str():
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case datetime() | time():
            function = ("" if value.tzinfo else "local") + ("time" if isinstance(value, time) else "datetime")
            return f"{function}('{value.isoformat()}')"
        case date():
            return f"date('{value.isoformat()}')"
        case timedelta():
            return f"duration({{seconds: {str(value.total_seconds()).removesuffix('.0')}}})"
    return str(value).replace("e+", "e")


def expression_text(expression: Expression, within: int = 0) -> str:
    """In brackets if it binds less than the level of `_LEVELS` that it stands `within`."""
    text = expression_text
    match expression:
        case Constant(value):
            written = literal(value)
            return f"({written})" if within == _TIGHTEST and written[0] in "-0123456789" else written
        case Variable(name):
            return quoted(name)
        case Property(subject, key):
            return f"{text(subject, _TIGHTEST)}.{quoted(key)}"
        case HasLabels(subject, labels):
            return f"({text(subject, _TIGHTEST)}:{_labels(labels)})"
        case FunctionCall(function, arguments):
            return f"{function}({', '.join(map(text, arguments)) or '*' * (function == 'count')})"
        case MapLiteral(keys, values):
            entries = (f"{quoted(key)}: {text(value)}" for key, value in zip(keys, values, strict=True))
            return f"{{{', '.join(entries)}}}"
        case Iteration(kind, variable, items, where, result):
            inside = f"{quoted(variable)} IN {text(items)}{_where(where)}"
            if kind != "list":
                return f"{kind}({inside})"
            return f"[{inside}{'' if result is None else ' | ' + text(result)}]"
        case Reduction(total, initial, variable, items, step):
            over = f"{quoted(variable)} IN {text(items)}"
            return f"reduce({quoted(total)} = {text(initial)}, {over} | {text(step)})"
        case Subquery(kind, pattern):
            return f"{kind} {{ {_statement(pattern)} }}"
    assert isinstance(expression, Operation)
    written = _operation(expression.operator, expression.operands)
    return f"({written})" if _BINDING.get(expression.operator, _TIGHTEST) < within else written


def _operation(operator: str, operands: tuple[Expression, ...]) -> str:
    text, level = expression_text, _BINDING.get(operator, _TIGHTEST)
    match operator:
        case "LIST":
            # Without its brackets, `[x IN y]` would be a comprehension.
            return f"[{', '.join(text(each, _BINDING['+']) for each in operands)}]"
        case "INDEX" | "SLICE":
            places = ("" if each is END_OF_LIST else text(each, _BINDING["+"]) for each in operands[1:])
            return f"{text(operands[0], level)}[{'..'.join(places)}]"
        case "CASE":
            pairs = zip(operands[:-1:2], operands[1::2], strict=True)
            cases = " ".join(f"WHEN {text(condition)} THEN {text(result)}" for condition, result in pairs)
            return f"CASE {cases} ELSE {text(operands[-1])} END"
        case "NOT":
            return f"NOT {text(operands[0], level)}"
        case "NEGATE":
            return f"-{text(operands[0], _TIGHTEST)}"
        case "IS NULL" | "IS NOT NULL":
            return f"{text(operands[0], level + 1)} {operator}"
    first = text(operands[0], level + (operator not in ["+", "-", "*", "/", "%", "XOR"]))
    return f" {operator} ".join([first, *(text(each, level + 1) for each in operands[1:])])


def _repeats(paths: list[PathPattern | QuantifiedPath]) -> int:
    names = [part.name for path in paths for part in path.parts[::2] if getattr(part, "name", None)]  # type: ignore[union-attr]
    return len(names) - len(set(names))


def _statement(pattern: Pattern) -> str:
    words = list(map(_clause, pattern.clauses))
    if pattern.returned or pattern.distinct or pattern.limit is not None:
        returned = ", ".join(map(_projection, pattern.returned)) or "*"
        words.append(f"RETURN {'DISTINCT ' * pattern.distinct}{returned}")
    return " ".join(words) + ("" if pattern.limit is None else f" LIMIT {pattern.limit}")


def _clause(clause: Clause) -> str:
    if clause.paths:
        return f"MATCH {', '.join(map(_path, clause.paths))}{_where(clause.where)}"
    return f"WITH {', '.join(['*', *map(_projection, clause.definitions)])}{_where(clause.where)}"


def _projection(item: Projection) -> str:
    return expression_text(item.value) + ("" if item.name is None else f" AS {quoted(item.name)}")


def _where(condition: Expression | None) -> str:
    return "" if condition is None else f" WHERE {expression_text(condition)}"


def _path(path: PathPattern) -> str:
    name, selector = "" if path.name is None else f"{quoted(path.name)} = ", path.selector
    parts = "".join(_part(part, bool(selector and selector.function)) for part in path.parts)
    if selector and selector.function:
        return f"{name}{'allShortestPaths' if selector.groups else 'shortestPath'}({parts})"
    select = f"SHORTEST {selector.count} {'GROUPS ' * selector.groups}" if selector else ""
    return f"{name}{select}{parts}" if path.where is None else f"{select}({name}{parts}{_where(path.where)})"


def _part(part: PathPart, starred: bool = False) -> str:
    """shortestPath() takes only `*1..3`, which Neo4j does not let one mix with `{1,3}` elsewhere."""
    if isinstance(part, QuantifiedPath):
        return f" ({''.join(map(_part, part.parts))}{_where(part.where)}){_braces(part.quantifier)} "
    inside = (quoted(part.name) if part.name else "") + (f":{_labels(part.labels)}" if part.labels else "")
    conditions = (f" {expression_text(part.properties)}" if part.properties.keys else "") + _where(part.where)
    if isinstance(part, NodePattern):
        return f"({(inside + conditions).lstrip()})"
    after = ""
    if part.quantifier and starred:
        inside += f"*{part.quantifier.least}..{'' if part.quantifier.most is None else part.quantifier.most}"
    elif part.quantifier:
        after = _braces(part.quantifier)
    detail = f"[{(inside + conditions).lstrip()}]" if inside or conditions else ""
    return f"{'<' * (part.arrow == '<-')}-{detail}-{'>' * (part.arrow == '->')}{after}"


def _braces(quantifier: Quantifier) -> str:
    return f"{{{quantifier.least},{'' if quantifier.most is None else quantifier.most}}}"


def _labels(labels: LabelExpression, nested: bool = False) -> str:
    if isinstance(labels, str):
        return quoted(labels)
    operands = [_labels(operand, nested=True) for operand in labels.operands]
    if labels.operator in "!%":
        return labels.operator + "".join(operands)
    return f"({labels.operator.join(operands)})" if nested else labels.operator.join(operands)
