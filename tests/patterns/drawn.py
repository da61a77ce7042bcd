"""Random typed multigraphs, and random patterns from the whole grammar, as text."""

import random
import re
from datetime import UTC, date, datetime, timedelta

import numpy as np

from subnom_db.model.arrays import object_array
from subnom_db.model.columns import as_column
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types

VERTEX_LABELS, EDGE_TYPES = [["A"], ["A", "B"], ["B"], ["C"], []], ["X", "Y", "Z"]
START = datetime(2020, 1, 30, tzinfo=UTC)


def drawn_graph(rng: random.Random, size=7, edges=17):
    """With loops, parallel edges, gaps, and a column that mixes types."""

    def column(count, *values):
        return as_column(rng.choice(values) for _ in range(count))

    def gaps(values):
        return [*values, None]

    return Graph(
        object_array([f"v{number}" for number in range(size)]),
        *np.array([[rng.randrange(size) for _ in range(edges)] for _ in "st"]),
        np.ones(edges),
        True,
        {
            "n": column(size, -3, 0, 1, 2, 7),
            "x": column(size, *gaps([0.5, 1.0, 2.5])),
            "s": column(size, *gaps(["ab", "abc", "B", "007", ""])),
            "flag": column(size, True, False, None),
            "mixed": column(size, *gaps([7, "7", 1, True, 1.5, [1]])),
            "tags": column(size, *gaps([[], [1, 2], [2, 7, 0]])),
            "day": column(size, *gaps(date(2020, 1, 30) + timedelta(days) for days in (0, 1, 30, 31))),
        },
        {
            "t": column(edges, *range(6)),
            "w": column(edges, *gaps([0.1, 0.3, 1.0, 2.0])),
            "at": column(edges, *gaps(START + timedelta(hours=hours) for hours in (0, 5, 24, 49, 800))),
        },
        vertex_types=Types.of([*VERTEX_LABELS, *(rng.choice(VERTEX_LABELS) for _ in range(size - 5))]),
        edge_types=Types.of([[kind] for kind in EDGE_TYPES + rng.choices(EDGE_TYPES, k=edges - 3)]),
    )


ON_VERTEX = [
    "{v}.n {op} 1",
    "{v}.x {op} 1",
    "{v}.n / 2 {op} -1",
    "{v}.n % 2 = -1",
    "-{v}.x * 2 + {v}.n ^ 2 {op} 0",
    "{v}.s {op} 'ab'",
    "{v}.s STARTS WITH 'a'",
    "{v}.s ENDS WITH 'c'",
    "toLower({v}.s) CONTAINS 'b'",
    "{v}.s =~ '[a-b0]+'",
    "size({v}.s) {op} 2",
    "toInteger({v}.s) = 7",
    "{v}.s + 'c' IN ['abc', 'Bc', null]",
    "{v}.flag",
    "{v}.flag = 1",
    "{v}.mixed {op} 1",
    "{v}.mixed IN [7, true]",
    "{v}.mixed = '7'",
    "{v}.x IS NULL",
    "{v}.s IS NOT NULL",
    "coalesce({v}.x, {v}.n) {op} 1",
    "{v}.n IN [0, 2.0, 7]",
    "{v}.n IN {v}.tags",
    "{v}.tags[-1] {op} 1",
    "{v}.tags[1..] {op} [2]",
    "{quantifier}(k IN {v}.tags WHERE k {op} {v}.x)",
    "size([k IN {v}.tags WHERE k > 0 | k * 2]) {op} 1",
    "reduce(sum = 0, k IN {v}.tags | sum + k) {op} 3",
    "{v}.day {op} date('2020-01-31')",
    "({v}.day + duration('P1M')).day {op} 29",
    "{v}.day.dayOfWeek {op} 5",
    "CASE WHEN {v}.x > 1 THEN 1 WHEN {v}.flag THEN 2 END {op} 1",
    "CASE {v}.n WHEN 0 THEN 'a' ELSE {v}.s END {op} 'ab'",
    "round({v}.x) + sign({v}.n) {op} 2",
    "({v}:A|C)",
    "'B' IN labels({v})",
    "({v})-[:X]->()",
    "({v})<--(:B)",
    "EXISTS {{ ({v})-[:X|Y*]->(:C) }}",
    "EXISTS {{ (:B)-[:Y|Z*0..5]-({v}) }}",
    "EXISTS {{ ({v})-[:X*1..6]-(:A) }}",
    "COUNT {{ ({v})--() }} {op} 4",
    "COUNT {{ ({v})-->()-->() }} {op} 4",
    "COUNT {{ MATCH ({v})<-[*1..2]-(u) RETURN DISTINCT u }} {op} 3",
    "COUNT {{ MATCH ({v})-[q]-(u) WHERE q.t > 1 RETURN DISTINCT u }} {op} 2",
    "EXISTS {{ MATCH ({v})-[q]->(u) WHERE q.t {op} {v}.n AND NOT (u)-[:Y]->() }}",
]
ON_EDGE = [
    "{e}.t {op} 2",
    "{e}.w {op} 0.3",
    "1 <= {e}.t < 5",
    "{e}.w IS NOT NULL",
    "type({e}) <> 'X'",
    "startNode({e}).n {op} endNode({e}).n",
    "{e}.at {op} datetime('2020-01-31T00:00Z')",
    "{e}.at.hour = 0",
    "date({e}.at) {op} date({{year: 2020, month: 1, day: 31}})",
]
ON_VERTICES = [
    "{v}.n {op} {w}.n",
    "{v}.x + 1 {op} {w}.n",
    "{v}.s {op} {w}.s",
    "{v}.mixed {op} {w}.mixed",
    "{v}.day {op} {w}.day + duration({{days: 1}})",
    "duration.between({v}.day, {w}.day).months {op} 0",
    "{v}.n + {w}.n {op} 2",
    "{v}.s STARTS WITH {w}.s",
    "{v} <> {w}",
    "({v})-->({w})",
    "({v})-[:X|Y]-({w})",
    "EXISTS {{ ({v})-[:X|Z*]->({w}) }}",
    "EXISTS {{ ({v})-[*0..2]->({w}) }}",
    "COUNT {{ ({v})--(u)--({w}) WHERE u <> {v} }} {op} 2",
]
ON_EDGES = [
    "{e}.t {op} {f}.t",
    "{e}.t {op} {f}.t + 2",
    "{e}.t - {f}.t {op} 1",
    "abs({e}.w - {f}.w) {op} 0.2",
    "{e}.w {op} 0.5 * {f}.w",
    "{e}.at {op} {f}.at + duration('PT24H')",
    "duration.inSeconds({e}.at, {f}.at).hours {op} 19",
    "type({e}) = type({f})",
]
ON_BOTH = [
    "{e}.t {op} {v}.n",
    "COUNT {{ ({v})-[q]-() WHERE {e}.t <= q.t <= {e}.t + 1 AND q <> {e} }} {op} 1",
]
ON_LISTS = [
    "all(i IN range(0, size({r}) - 2) WHERE {r}[i].t {op} {r}[i + 1].t)",
    "all(i IN range(1, size({r}) - 1) WHERE {r}[i - 1].t <= {r}[i].t <= {r}[i - 1].t + 2)",
    "all(i IN range(1, size({r}) - 1) WHERE {r}[i].w <= {r}[i - 1].w) AND {r}[-1].t <= {r}[0].t + 3",
    "{quantifier}(k IN {r} WHERE k.w {op} 1)",
    "reduce(sum = 0, k IN {r} | sum + k.t) {op} 5",
    "size([k IN {r} WHERE k.t > 2]) {op} 1",
    "size({r}) {op} 2",
    "last({r}).t {op} head({r}).t",
]
ON_PATHS = [
    "length({p}) {op} 2",
    "{quantifier}(k IN nodes({p}) WHERE k.n {op} 0)",
    "{quantifier}(k IN relationships({p}) WHERE k.t {op} 2)",
    "none(k IN nodes({p})[1..-1] WHERE k:C)",
]


class DrawnPattern:
    """`text` is what follows MATCH. Its paths are named p0, p1..., and `repeats` names of vertices recur."""

    def __init__(self, rng: random.Random):
        self.rng, self.repeats = rng, 0
        self.vertices, self.edges, self.lists, self.paths = [], [], [], []
        # Neo4j takes only one of the two ways to write a length in a statement.
        self.starred = rng.random() < 0.4
        self.collected = ""
        self.is_shortest = rng.random() < 0.15
        self.text = self.shortest() if self.is_shortest else self.clauses()
        if not self.starred:
            self.text = re.sub(r"\*(\d)\.\.(\d)(\]->?)", r"\3{\1,\2}", self.text).replace("*]->", "]->+")

    def clauses(self):
        text = self.path()
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            text += self.rng.choice([", ", ", ", self.where() + " MATCH "]) + self.path()
        if self.vertices and self.rng.random() < 0.1:
            inside = f"MATCH c = ({self.rng.choice(self.vertices)})-[q]->() WHERE q.t > 2"
            self.collected = f", COLLECT {{ {inside} RETURN nodes(c) }} AS collected"
        return text + self.where()

    def shortest(self):
        """All the shortest paths, since which one of them Neo4j would choose is not defined."""
        self.vertices, self.lists, self.paths = ["a", "b"], ["r"], ["p0"]
        start, end = (f"({name}{self.labels()})" for name in "ab")
        arrow = self.rng.choice(["-[{}]->", "<-[{}]-", "-[{}]-"])
        kinds = self.rng.choice(["", ":X|Y"])
        if self.starred:
            path = f"p0 = allShortestPaths((a){arrow.format(f'r{kinds}*..4')}(b))"
            each = self.rng.choice(["", " WHERE all(k IN relationships(p0) WHERE k.t > 0)"])
            return f"{start}, {end} WHERE a <> b MATCH {path}{each}"
        hop = arrow.format(f"r{kinds}" + self.rng.choice(["", f" WHERE {self.filled(ON_EDGE, e='r')}"]))
        before = self.rng.choice(["", "", f" WHERE {ON_LISTS[0].format(r='r', op='<=')}"])
        count = self.rng.choice(["{1,4}", "{0,3}"])
        return f"ALL SHORTEST (p0 = {start}{hop}{count}{end}{before}){self.where()}"

    def path(self):
        self.paths.append(name := f"p{len(self.paths)}")
        hops = self.rng.choice([1, 1, 2] if len(self.paths) > 1 else [1, 1, 2, 2, 3])
        return f"{name} = {self.node()}" + "".join(self.hop() for _ in range(hops))

    def hop(self):
        """A part that can be empty leads to a new vertex, which keeps the count of `repeats` simple."""
        link = self.link()
        return link + self.node(new="*0" in link or "{0" in link)

    def labels(self):
        return self.rng.choice(["", "", "", "", "", ":A", ":B", ":A|B", ":A&B", ":!C", ":%", ":(A|C)&!B"])

    def node(self, new=False):
        if self.vertices and not new and self.rng.random() < 0.4:
            self.repeats += 1
            return f"({self.rng.choice(self.vertices)})"
        name = self.rng.choice(["", *[f"n{len(self.vertices)}"] * 4])
        self.vertices += [name] * bool(name)
        plain = ["", "", "", "", "", "", "", "", " {flag: true}", " {mixed: 7}"]
        inside = self.rng.choice(plain + [f" WHERE {self.filled(ON_VERTEX, v=name)}"] * bool(name))
        return f"({name}{self.labels()}{inside})"

    def link(self):
        rng, name = self.rng, f"e{len(self.edges) + len(self.lists)}"
        arrow = rng.choice(["-[{}]->", "-[{}]->", "<-[{}]-", "-[{}]-"])
        kinds = rng.choice(["", "", "", ":X", ":X|Y", *[":!Z"] * (not self.starred)])
        inside = rng.choice(["", "", "", "", "", " {t: 1}", f" WHERE {self.filled(ON_EDGE, e=name)}"])
        if len(self.lists) > 1 or rng.random() < 0.65:
            self.edges.append(name)
            return arrow.format(name + kinds + inside)
        self.lists.append(name)
        if self.starred:
            return arrow.format(name + kinds + rng.choice(["*1..3", "*..2", "*2", "*0..2", "*2..4"]))
        hop, count = arrow.format(name + kinds + inside), rng.choice(["{1,3}", "{2}", "{0,2}", "{2,4}"])
        x, y = f"x{name}", f"y{name}"
        return rng.choice(
            [
                hop + count,
                f"-[{name}:X|Z]->+",
                f" (({x}){hop}({y}{self.labels()})){count} ",
                f" (({x}){hop}({y}) WHERE {self.filled(ON_VERTICES[:8], v=x, w=y)}){count} ",
                f" (({x}){hop}()-->({y})){{1,2}} ",
            ]
        )

    def where(self):
        count = self.rng.choice([0, 1, 1, 1, 2])
        return " WHERE " + " AND ".join(self.condition() for _ in range(count)) if count else ""

    def condition(self):
        rng = self.rng
        if rng.random() < 0.15:
            return f"NOT ({self.condition()})"
        if rng.random() < 0.15:
            return f"({self.condition()} {rng.choice(['OR', 'OR', 'XOR'])} {self.condition()})"
        vertices, edges = (rng.sample(each, min(len(each), 2)) for each in (self.vertices, self.edges))
        names = dict(zip("vw", vertices, strict=False)) | dict(zip("ef", edges, strict=False))
        names |= {"p": rng.choice(self.paths)} | ({"r": rng.choice(self.lists)} if self.lists else {})
        needs = {
            "v": ON_VERTEX,
            "e": ON_EDGE,
            "vw": ON_VERTICES,
            "ef": ON_EDGES,
            "ve": ON_BOTH,
            "r": ON_LISTS,
        }
        kinds = [each for needed, each in (needs | {"p": ON_PATHS}).items() if set(needed) <= set(names)]
        return self.filled(
            rng.choices(kinds, [1 + 2 * (each in (ON_LISTS, ON_EDGES)) for each in kinds])[0], **names
        )

    def filled(self, templates, **names):
        operator = self.rng.choice(["<", "<=", ">", ">=", "=", "<>"])
        quantifier = self.rng.choice(["all", "any", "none", "single"])
        return self.rng.choice(templates).format(op=operator, quantifier=quantifier, **names)
