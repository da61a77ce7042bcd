"""Patterns in Cypher's notation."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.engine.patterns.notation import MAX_PARALLEL_KINDS, MAX_PATTERN_LENGTH, parse_pattern
from subnom_db.model.errors import InputError, LimitError

names = st.text(min_size=1, max_size=4)
label_sets = st.frozensets(names, max_size=2)
relationships = st.tuples(
    st.integers(0, 3), st.integers(0, 3), label_sets, st.sampled_from(["->", "<-", "-"])
)


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


@given(
    st.lists(st.tuples(names, label_sets), min_size=4, max_size=4, unique_by=lambda vertex: vertex[0]),
    st.lists(relationships, max_size=6),
    st.sampled_from(["", " ", "\n\t", " // (a)\n"]),
)
def test_what_is_written_is_read_back(vertices, edges, gap):
    paths = [
        f"({gap}{quoted(name)}{''.join(':' + quoted(each) for each in labels)})" for name, labels in vertices
    ]
    for left, right, types, arrow in edges:
        inside = ":" + "|".join(map(quoted, types)) if types else ""
        link = gap.join(["<" * ("<" in arrow), "-[", inside, "]-", ">" * (">" in arrow)])
        paths.append(f"({quoted(vertices[left][0])}){link}({quoted(vertices[right][0])})")
    pattern = parse_pattern(f"{gap},".join(paths))

    def labels(types, place):
        return frozenset(types.labels[types.codes[place]] if types else ())

    assert [(name, labels(pattern.vertex_types, n)) for n, name in enumerate(pattern.ids)] == vertices
    for n, (left, right, types, arrow) in enumerate(edges):
        assert (pattern.sources[n], pattern.targets[n]) == ((right, left) if arrow == "<-" else (left, right))
        assert (labels(pattern.edge_types, n), pattern.either_way[n]) == (types, arrow == "-")


@given(st.text(alphabet="()[]{}<>-:|,&=*`'\"\\ aB1.ue/\n", max_size=25) | st.text(max_size=10))
def test_any_text_is_read_or_refused_plainly(text):
    with contextlib.suppress(InputError):
        assert parse_pattern(text).n_vertices


def test_it_reads_what_people_paste():
    pattern = parse_pattern(
        "match p = (a:A&B {name: 'O\\'Hara', n: -2.5, ok: TRUE})<-[r:X|:Y]-() MATCH (a)--(:C)"
    )
    assert pattern.ids.tolist() == ["a", "#1", "#2"] and pattern.vertex_types.name(0) == "A:B"
    assert pattern.conditions == {0: {"name": "O'Hara", "n": -2.5, "ok": True}}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "ends where it needs '\\('"),
        ("(a)-[:X*1..3]->(b)", "varying length"),
        ("(a) WHERE a.age > 3", "`where`"),
        ("MATCH (a) RETURN a", "`cypher`"),
        ("a-->b", "round brackets"),
        ("(a)->(b)", "character 5"),
        ("(a {x: 1}), (a {x: 2})", "two values"),
    ],
)
def test_a_refusal_names_the_cause(text, said):
    with pytest.raises(InputError, match=said):
        parse_pattern(text)


def test_both_sides_of_the_limits():
    def parallel(count):
        return ",".join(f"(a)-[:T{n}]->(b)" for n in range(count))

    assert parse_pattern("()".ljust(MAX_PATTERN_LENGTH)).n_vertices == 1
    assert parse_pattern(parallel(MAX_PARALLEL_KINDS)).n_edges == MAX_PARALLEL_KINDS
    for text in "()".ljust(MAX_PATTERN_LENGTH + 1), parallel(MAX_PARALLEL_KINDS + 1):
        with pytest.raises(LimitError):
            parse_pattern(text)
