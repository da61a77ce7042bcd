"""Unroll a pattern: with a count for each quantifier, it becomes a pattern of fixed size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from ...model.errors import InputError
from .folding import (
    TRUE,
    BeyondPartError,
    Closure,
    Correlated,
    Hop,
    ParallelSum,
    PartialEvaluator,
    PathValue,
    RigidPattern,
    Slot,
    slots_in,
)
from .lengths import holds_of_every_part
from .syntax import (
    Clause,
    Expression,
    FunctionCall,
    HasLabels,
    NodePattern,
    Operation,
    PathPattern,
    Pattern,
    Property,
    QuantifiedPath,
    RelationshipPattern,
    Subquery,
    Syntax,
    Variable,
    conjuncts,
    outside_subset,
)


def unroll(closure: Closure, counts: Sequence[int], *, lenient: bool = False) -> RigidPattern:
    """The pattern in which each of `lengths.repeated_parts` repeats so many times.

    If `lenient`, it stands for a stretch of a longer path: conditions that a stretch need not meet are left
    out.
    """
    return _Unroller(closure, counts, lenient).rigid


@dataclass
class _Mention:
    """A node or relationship as written, in one repeat, before vertices that coincide are merged."""

    part: NodePattern | RelationshipPattern
    number: int


@dataclass
class _Laid:
    """One path, laid out. Each repeat has its own mentions, and the WHERE of its quantified path."""

    path: PathPattern
    vertices: list[int] = field(default_factory=list)
    edges: list[int] = field(default_factory=list)
    mentions: list[_Mention] = field(default_factory=list)
    repeats: list[tuple[list[_Mention], Expression | None]] = field(default_factory=list)
    groups: dict[str, list[_Mention]] = field(default_factory=dict)


class _Unroller:
    def __init__(self, closure: Closure, counts: Sequence[int], lenient: bool) -> None:
        self.rigid, self.counts = RigidPattern(), iter(counts)
        self.folder = PartialEvaluator(self.rigid, not closure.is_subquery, lenient)
        self.scope: dict[str, Expression] = dict(zip(closure.names, closure.values, strict=True))
        self.imported = sum(not slot.is_edge for slot in closure.imported)
        self.merged_with = list(range(self.imported))
        self.rigid.edge_names += [""] * (len(closure.imported) - self.imported)
        self.vertex_of = {
            name: value.number
            for name, value in self.scope.items()
            if isinstance(value, Slot) and not value.is_edge
        }
        pattern = closure.pattern
        laid = [
            [self._lay(path, number) for path in each.paths] for number, each in enumerate(pattern.clauses)
        ]
        roots = [self._root(vertex) for vertex in range(len(self.merged_with))]
        numbers = {root: number for number, root in enumerate(dict.fromkeys(roots))}
        self.vertices = [Slot(numbers[root]) for root in roots]
        self.rigid.vertex_names += [""] * len(numbers)
        for edge, hop in self.rigid.hops.items():
            self.rigid.hops[edge] = hop._replace(
                source=numbers[roots[hop.source]], target=numbers[roots[hop.target]]
            )
        for clause, paths in zip(pattern.clauses, laid, strict=True):
            self._add_clause(clause, paths)
        self._add_returned(pattern, closure.is_subquery)
        for names in self.rigid.vertex_names, self.rigid.edge_names:
            unnamed = (name for number in count(1) if (name := f"#{number}") not in self.scope)
            names[:] = [name or next(unnamed) for name in names]

    def _lay(self, path: PathPattern, clause: int) -> _Laid:
        laid = _Laid(path)
        nodes = [self._vertex(node, self.vertex_of) for node in path.parts[::2]]
        laid.mentions += nodes
        laid.vertices.append(nodes[0].number)
        for part, after in zip(path.parts[1::2], nodes[1:], strict=True):
            assert not isinstance(part, NodePattern)
            if part.quantifier is None:
                assert isinstance(part, RelationshipPattern)
                laid.mentions.append(self._edge(part, laid, after.number, clause))
                continue
            unit = part.parts if isinstance(part, QuantifiedPath) else (NodePattern(), part, NodePattern())
            groups: dict[str, list[_Mention]] = {
                name: [] for each in unit if (name := getattr(each, "name", None))
            }
            for _ in range(next(self.counts)):
                local: dict[str, int] = {}
                mentions = [self._vertex(node, local) for node in unit[::2]]
                self._merge(laid.vertices[-1], mentions[0].number)
                for relationship, node in zip(unit[1::2], mentions[1:], strict=True):
                    mentions.append(self._edge(relationship, laid, node.number, clause))
                for name, mention in {each.part.name: each for each in mentions if each.part.name}.items():
                    groups[name].append(mention)
                laid.repeats.append((mentions, part.where if isinstance(part, QuantifiedPath) else None))
            if twice := groups.keys() & laid.groups.keys():
                raise _named_twice(twice.pop())
            laid.groups |= groups
            self._merge(laid.vertices[-1], after.number)
        return laid

    def _vertex(self, node: Any, known: dict[str, int]) -> _Mention:
        new = len(self.merged_with)
        vertex = known.setdefault(node.name, new) if node.name else new
        if vertex == new:
            self.folder.count_work()
            self.merged_with.append(new)
        return _Mention(node, vertex)

    def _edge(self, relationship: Any, laid: _Laid, far: int, clause: int) -> _Mention:
        edge, near = len(self.rigid.edge_names), laid.vertices[-1]
        ends = (far, near) if relationship.arrow == "<-" else (near, far)
        self.rigid.hops[edge] = Hop(*ends, relationship.arrow != "-", clause)
        self.rigid.edge_names.append("")
        laid.vertices.append(far)
        laid.edges.append(edge)
        return _Mention(relationship, edge)

    def _root(self, vertex: int) -> int:
        while self.merged_with[vertex] != vertex:
            vertex = self.merged_with[vertex]
        return vertex

    def _merge(self, first: int, second: int) -> None:
        low, high = sorted((self._root(first), self._root(second)))
        if low != high and high < self.imported:
            self.rigid.conditions.append(Operation("=", (Slot(low), Slot(high))))
        else:
            self.merged_with[high] = low

    def _slot(self, mention: _Mention) -> Slot:
        return (
            self.vertices[mention.number]
            if isinstance(mention.part, NodePattern)
            else Slot(mention.number, True)
        )

    def _name(self, slot: Slot, name: str) -> None:
        names = self.rigid.edge_names if slot.is_edge else self.rigid.vertex_names
        names[slot.number] = names[slot.number] or name

    def _define(self, name: str, value: Expression) -> None:
        known = self.scope.setdefault(name, value)
        if known == value and (known is value or isinstance(value, Slot)):
            return
        if not (isinstance(known, Slot) and isinstance(value, Slot) and known.is_edge and value.is_edge):
            raise _named_twice(name)
        if known.number in self.rigid.hops:
            raise outside_subset(f"the relationship {name!r} in two places")
        self.rigid.conditions.append(Operation("=", (known, value)))

    def _add_clause(self, clause: Clause, paths: list[_Laid]) -> None:
        for mention in (mention for laid in paths for mention in laid.mentions):
            if mention.part.name:
                self._define(mention.part.name, self._slot(mention))
                self._name(self._slot(mention), mention.part.name)
        for laid in paths:
            for name, mentions in laid.groups.items():
                self._define(name, Operation("LIST", tuple(map(self._slot, mentions))))
                for place, mention in enumerate(mentions):
                    self._name(self._slot(mention), f"{name}[{place}]")
            vertices = tuple(self.vertices[vertex] for vertex in laid.vertices)
            self.rigid.paths.append(PathValue(vertices, tuple(Slot(edge, True) for edge in laid.edges)))
            if laid.path.name:
                self._define(laid.path.name, self.rigid.paths[-1])
        for laid in paths:
            self._add_mentions(laid.mentions, self.scope)
            for mentions, where in laid.repeats:
                scope = self.scope | {each.part.name: self._slot(each) for each in mentions if each.part.name}
                self._add_mentions(mentions, scope)
                self._require(where, scope)
            self._require(laid.path.where, self.scope)
        for definition in clause.definitions:
            self._define(definition.name or "", self._collecting(definition.value))
        self._require(clause.where, self.scope)

    def _add_mentions(self, mentions: list[_Mention], scope: dict[str, Expression]) -> None:
        for mention in mentions:
            part, slot, start = mention.part, self._slot(mention), len(self.rigid.conditions)
            if part.labels is not None:
                self.rigid.conditions.append(HasLabels(slot, part.labels))
            for key, value in zip(part.properties.keys, part.properties.values, strict=True):
                self._require(Operation("=", (Property(slot, key), value)), scope)
            for condition in sorted(conjuncts(part.where), key=_has_sum):
                self.folder.among[slot] = self.rigid.conditions[start:]
                self._require(condition, scope)
            self.folder.among[slot] = self.rigid.conditions[start:]

    def _require(self, condition: Expression | None, scope: dict[str, Expression]) -> None:
        for each in conjuncts(condition):
            if self.folder.lenient and not holds_of_every_part(each, _lists(scope)):
                continue
            try:
                folded = self.folder.fold(each, scope)
            except BeyondPartError:
                continue
            if any(isinstance(part, Correlated) and part.kind == "COLLECT" for part in folded.walk()):
                raise outside_subset("COLLECT in a condition, other than its size()")
            self.rigid.conditions += [part for part in conjuncts(folded) if part != TRUE]

    def _collecting(self, value: Expression) -> Expression:
        folded = self.folder.named(self.folder.fold(value, self.scope))
        if any(isinstance(part, ParallelSum) for part in folded.walk()):
            raise outside_subset(
                "an aggregation in WITH. For parallel edges, write `WHERE sum(r.weight) >= 5`"
            )
        found = (part for part in folded.walk() if isinstance(part, Correlated) and part.kind == "COLLECT")
        self.rigid.collected += [part for part in found if part not in self.rigid.collected]
        return folded

    def _add_returned(self, pattern: Pattern, is_subquery: bool) -> None:
        values = [each.value for each in pattern.returned]
        for value in values:
            if any(isinstance(part, Subquery) and part.kind == "COLLECT" for part in value.walk()):
                self._collecting(value)
        if not is_subquery:
            return
        if pattern.limit is not None or any(map(_has_sum, values)):
            raise outside_subset("LIMIT or an aggregation in a subquery")
        if pattern.distinct:
            if not values or not all(isinstance(value, Variable) for value in values):
                raise outside_subset("a RETURN DISTINCT of anything but names, in a subquery")
            self.rigid.distinct_by = slots_in(self.folder.fold(Operation("LIST", tuple(values)), self.scope))


def _lists(scope: Mapping[str, Expression]) -> set[str]:
    return {name for name, value in scope.items() if not isinstance(value, Slot)}


def _named_twice(name: str) -> InputError:
    return InputError(f"The pattern gives the name {name!r} to two different things.")


def _has_sum(expression: Syntax) -> bool:
    return any(
        isinstance(part, FunctionCall) and part.function in ("sum", "count") for part in expression.walk()
    )
