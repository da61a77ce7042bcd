"""Patterns in Cypher's notation, such as `(:Person)-[:KNOWS]->(:Person)`."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from ...model.arrays import object_array
from ...model.errors import InputError, LimitError
from ...model.graph import Graph
from ...model.types import Types

MAX_PATTERN_LENGTH = 100_000
MAX_PARALLEL_KINDS = 8
"""Different relationships between two vertices, if one edge could be several of them."""

Value = str | float | bool

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*)
    |(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?!\w))
    |(?P<name>\w+|`(?:[^`]|``)+`)
    |(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_ADVICE = {
    "*": " A path of varying length cannot be searched for: write out its relationships.",
    "WHERE": " Write a condition as {key: value} in its vertex, or give it as `where`.",
    "RETURN": " Give the pattern alone, or give the whole statement as `cypher`.",
    "{": " Only a vertex can have properties here.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Pattern(Graph):
    """A graph that says only what must be there. The labels of an edge's type are alternatives."""

    either_way: tuple[bool, ...] = ()
    """For each edge, whether it was written without an arrow."""
    conditions: Mapping[int, Mapping[str, Value]] = field(default_factory=dict)
    """The property values that some vertices must have."""


def parse_pattern(text: str) -> Pattern:
    """Read the pattern of a Cypher `MATCH`: paths, separated by commas.

    Parameters
    ----------
    text
        Vertices are `(name:Label:Label {key: value})` and relationships `-[:TYPE|TYPE]->`, `<-[]-` or `--`.
        Every part in brackets is optional. A name that is used again is the same vertex.

    Returns
    -------
    A graph whose ids are the names. A vertex with no name is called `#1`, `#2`, ...

    >>> pattern = parse_pattern("(a:Person)-[:KNOWS]->(:Person)-->(a)")
    >>> pattern.ids.tolist(), pattern.sources.tolist(), pattern.targets.tolist()
    (['a', '#1'], [0, 1], [1, 0])
    """
    if len(text) > MAX_PATTERN_LENGTH:
        raise LimitError(f"A pattern can have at most {MAX_PATTERN_LENGTH:,} characters.")
    return _Parser(text).pattern()


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [token for token in _TOKEN.finditer(text) if token.lastgroup != "skip"][::-1]
        self.names: list[str | None] = []
        self.vertex_of: dict[str, int] = {}
        self.labels: list[set[str]] = []
        self.conditions: dict[int, dict[str, Value]] = {}
        self.edges: list[tuple[int, int, frozenset[str], bool]] = []

    def pattern(self) -> Pattern:
        self._path()
        while self.tokens:
            if self._next().upper() != "MATCH":
                self._expect(",", "a comma, a relationship or the end")
            self._path()
        between = Counter(frozenset(edge[:2]) for edge in set(self.edges))
        if max(between.values(), default=0) > MAX_PARALLEL_KINDS:
            raise LimitError(f"At most {MAX_PARALLEL_KINDS} different relationships can join two vertices.")
        unnamed = (name for number in count(1) if (name := f"#{number}") not in self.vertex_of)
        ends = np.array([edge[:2] for edge in self.edges], dtype=np.int64).reshape(-1, 2)
        either_way = tuple(edge[3] for edge in self.edges)
        return Pattern(
            object_array([name or next(unnamed) for name in self.names]),
            ends[:, 0],
            ends[:, 1],
            np.ones(len(ends)),
            directed=not all(either_way),
            vertex_types=Types.of(self.labels) if any(self.labels) else None,
            edge_types=Types.of(edge[2] for edge in self.edges) if any(e[2] for e in self.edges) else None,
            either_way=either_way,
            conditions=self.conditions,
        )

    def _path(self) -> None:
        if self._next().upper() == "MATCH":
            self.tokens.pop()
        if self._name() is not None:
            self._expect("=", "round brackets around a vertex, as in (a)-->(b)")
        left = self._vertex()
        while self._next() in ("<", "-"):
            backward, types = self._accept("<"), set[str]()
            self._expect("-")
            if self._accept("["):
                self._name()
                while self._accept("|" if types else ":"):
                    if types:
                        self._accept(":")
                    types.add(self._needed_name("a relationship type"))
                self._expect("]")
            self._expect("-")
            forward = self._accept(">")
            right = self._vertex()
            source, target = (right, left) if backward else (left, right)
            self.edges.append((source, target, frozenset(types), forward == backward))
            left = right

    def _vertex(self) -> int:
        self._expect("(")
        name = self._name()
        vertex = len(self.names) if name is None else self.vertex_of.setdefault(name, len(self.names))
        if vertex == len(self.names):
            self.names.append(name)
            self.labels.append(set())
        while self._accept(":") or (self.labels[vertex] and self._accept("&")):
            self.labels[vertex].add(self._needed_name("a label"))
        if self._accept("{") and not self._accept("}"):
            self._condition(vertex)
            while self._accept(","):
                self._condition(vertex)
            self._expect("}")
        self._expect(")")
        return vertex

    def _condition(self, vertex: int) -> None:
        key = self._needed_name("a property")
        self._expect(":")
        value = self._value()
        if self.conditions.setdefault(vertex, {}).setdefault(key, value) != value:
            raise InputError(f"The pattern gives one vertex two values of {key!r}.")

    def _value(self) -> Value:
        negative = self._accept("-")
        group = self.tokens[-1].lastgroup if self.tokens else None
        if group == "number":
            digits = self.tokens.pop()[0]
            # A float would round a long id.
            number = int(digits) if digits.isdigit() and len(digits) < 20 else float(digits)
            return -number if negative else number
        if group == "text" and not negative:
            return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, self.tokens.pop()[0][1:-1], flags=re.DOTALL)
        if self._next().lower() in ("true", "false") and not negative:
            return self.tokens.pop()[0].lower() == "true"
        raise self._error("a number, true, false or text in quotes")

    def _name(self) -> str | None:
        if not self.tokens or self.tokens[-1].lastgroup != "name":
            return None
        name = self.tokens.pop()[0]
        return name[1:-1].replace("``", "`") if name[0] == "`" else name

    def _needed_name(self, what: str) -> str:
        if (name := self._name()) is None:
            raise self._error(what)
        return name

    def _next(self) -> str:
        return self.tokens[-1][0] if self.tokens else ""

    def _accept(self, sign: str) -> bool:
        return self._next() == sign and bool(self.tokens.pop())

    def _expect(self, sign: str, what: str = "") -> None:
        if not self._accept(sign):
            raise self._error(what or repr(sign))

    def _error(self, wanted: str) -> InputError:
        if not self.tokens:
            return InputError(f"The pattern ends where it needs {wanted}.")
        found, place = self._next(), self.tokens[-1].start() + 1
        advice = _ADVICE.get(found.upper(), "")
        return InputError(
            f"The pattern has {found[:30]!r} at character {place}, where it needs {wanted}.{advice}"
        )


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)
