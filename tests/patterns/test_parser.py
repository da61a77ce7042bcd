"""Reading and printing patterns."""

import contextlib
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.engine.patterns.parser import parse_pattern
from subnom_db.engine.patterns.printer import cypher_statement, pattern_text, quoted
from subnom_db.engine.patterns.sketch import pattern_graph
from subnom_db.model.errors import InputError, LimitError, SubnomError
from subnom_db.model.limits import MAX_PATTERN_DEPTH, MAX_PATTERN_LENGTH
from tests.patterns.drawn import DrawnPattern

names = st.text(min_size=1, max_size=4)
label_sets = st.frozensets(names, max_size=2)
relationships = st.tuples(
    st.integers(0, 3), st.integers(0, 3), label_sets, st.sampled_from(["->", "<-", "-"])
)


@given(
    st.lists(st.tuples(names, label_sets), min_size=4, max_size=4, unique_by=lambda vertex: vertex[0]),
    st.lists(relationships, max_size=6),
    st.sampled_from(["", " ", "\n\t", " // (a)\n", "/* ) */"]),
)
def test_what_is_written_is_read_back(vertices, edges, gap):
    paths = [
        f"({gap}{quoted(name)}{''.join(':' + quoted(each) for each in labels)})" for name, labels in vertices
    ]
    for left, right, types, arrow in edges:
        inside = ":" + "|".join(map(quoted, types)) if types else ""
        link = gap.join(["<" * ("<" in arrow), "-[", inside, "]-", ">" * (">" in arrow)])
        paths.append(f"({quoted(vertices[left][0])}){link}({quoted(vertices[right][0])})")
    pattern = pattern_graph(f"{gap},".join(paths))

    def labels(types, place):
        return frozenset(types.labels[types.codes[place]] if types else ())

    assert [(name, labels(pattern.vertex_types, n)) for n, name in enumerate(pattern.ids)] == vertices
    for n, (left, right, types, arrow) in enumerate(edges):
        assert (pattern.sources[n], pattern.targets[n]) == ((right, left) if arrow == "<-" else (left, right))
        assert (labels(pattern.edge_types, n), pattern.either_way[n]) == (types, arrow == "-")


@given(st.integers(0, 2**32))
def test_a_printed_pattern_is_the_same_tree(seed):
    drawn = DrawnPattern(random.Random(seed))
    pattern = parse_pattern(f"{drawn.text} RETURN *{drawn.collected}")
    assert parse_pattern(pattern_text(pattern)) == pattern
    as_statement = parse_pattern(cypher_statement(pattern))
    assert [path.parts for path in as_statement.paths] == [path.parts for path in pattern.paths]


@given(st.integers(0, 2**32), st.text(alphabet="()[]{}<>-:|,&=*`'\"\\ aB1.ue/\n$", max_size=3))
def test_a_damaged_pattern_is_read_or_refused_plainly(seed, damage):
    rng = random.Random(seed)
    text = DrawnPattern(rng).text
    start = rng.randrange(len(text))
    with contextlib.suppress(SubnomError):
        assert pattern_graph(text[:start] + damage + text[start + rng.randrange(6) :]).n_vertices


def test_it_reads_what_people_paste():
    pasted = (
        "match p = (a:A&B {name: 'O\\'Hara', ok: TRUE})<-[r:X|:Y]-(end) where end.n<-2.5 return p limit 25;"
    )
    assert pattern_text(parse_pattern(pasted)) == (
        "p = (a:A&B {name: 'O\\'Hara', ok: true})<-[r:X|Y]-(end) WHERE end.n < -2.5 RETURN p LIMIT 25"
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "ends too soon"),
        ("a-->b", "round brackets"),
        ("(a)->(b)", "character 5"),
        ("(a) OPTIONAL MATCH (a)-->(b)", "OPTIONAL MATCH.*`candidates`"),
        ("(a) WITH a MATCH (a)-->(b)", "WITH.*`candidates`"),
        ("(a) RETURN a ORDER BY a.n", "ORDER BY.*`candidates`"),
        ("(a) RETURN a UNION MATCH (a) RETURN a", "UNION.*`candidates`"),
        ("(a) DETACH DELETE a", "DETACH DELETE"),
        ("(a) WHERE apoc.meta(a)", "apoc.meta.*`candidates`"),
        ("(a) WHERE apoc.text.clean(a.s) = 'b'", "apoc.text.clean.*`candidates`"),
        ("(a) WHERE size([(a)-->(b) | b]) > 1", "pattern comprehension.*`candidates`"),
        ("(a) WHERE elementId(a) = '4:a:1'", "elementid.*`candidates`"),
        ("(a {n: $n})", "no parameters"),
        ("(a) WHERE a.n != 1", "<>"),
        ("(a) WHERE aa.n = 1", "no name 'aa'"),
        ("(a)-[a]->(b)", "two different things"),
        ("(a)-[*3..2]->(b)", "at least 3"),
        ("(a) WHERE a.day > date('31/01/2020')", "cannot be read"),
    ],
)
def test_a_refusal_names_the_cause(text, said):
    with pytest.raises(SubnomError, match=said):
        pattern_graph(text)


def test_both_sides_of_the_limits():
    assert pattern_graph("()".ljust(MAX_PATTERN_LENGTH)).n_vertices == 1
    assert pattern_graph("(a) WHERE " + "NOT " * (MAX_PATTERN_DEPTH - 4) + "a.n").n_vertices == 1
    for text in "()".ljust(MAX_PATTERN_LENGTH + 1), "(a) WHERE " + "NOT " * MAX_PATTERN_DEPTH + "a.n":
        with pytest.raises(LimitError):
            parse_pattern(text)


@pytest.mark.parametrize(
    "text",
    [
        "(a) WHERE " + "(" * 90_000,
        "(a) WHERE " + "{a:" * 30_000,
        "(a) WHERE " + "EXISTS { (a) WHERE " * 5_000,
        "(a) WHERE a.n" + " + 1" * 2_000,
        "(a:" + "!" * 90_000,
        "(a)-[*999999999]->(b)",
        "()" + "-->+()" * 2_000,
        "(a) WHERE all(i IN range(1, 99999) WHERE all(j IN range(1, 99999) WHERE a.n > i + j))",
        "(a) WHERE reduce(x = a.n, i IN range(1, 60) | x + x) > 0",
        "(a) WHERE reduce(x = a.n, i IN range(1, 3000) | x + 1) > 0",
        "(a) WHERE size(reduce(x = 'ab', i IN range(1, 60) | x + x)) > 0",
        "(a) WHERE " + "(1 < " * 25 + "a.n" + " < 2)" * 25,
    ],
    ids=lambda text: text[:30],
)
def test_deep_or_swelling_patterns_are_refused_quickly(text):
    start = time.process_time()
    with pytest.raises(InputError, match=r"at most|more than"):
        pattern_graph(text)
    assert time.process_time() - start < 5
