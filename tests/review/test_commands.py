"""Verdicts from scripts and tables."""

import pytest

from subnom_db.api.review import verdicts as api
from subnom_db.api.review.tables import import_verdicts
from subnom_db.model.errors import SubnomError


def in_force(store, query):
    return [
        (v.vertex, v.block, v.answer, v.reviewer, v.note) for v in api.verdicts(store, query, current=True)
    ]


def test_a_script_asks_answers_and_lists(subnom, result):
    question = subnom.json("review", result.id, "--next")
    after = subnom.json(
        "verdict", result.id, question["vertex"], "No", "--reviewer", "ann", "--note", "stray"
    )
    assert after["question"]["vertex"] != question["vertex"]
    subnom("verdict", result.id, "--undo", env={"SUBNOM_REVIEWER": "ann"})
    first, second = subnom.json("verdicts", result.id)
    assert first == after["verdict"] | {"current": False}
    assert [first[key] for key in ("block", "answer", "reviewer", "note")] == [
        question["block"],
        "no",
        "ann",
        "stray",
    ]
    assert second["undoes"] == first["id"]
    assert "yes, no or unsure" in subnom("verdict", result.id, question["vertex"], expect=2).stderr


def test_review_reads_a_pipe(subnom, store, result):
    done = subnom.json("review", result.id, "--rule", "paper", input="no\nt\nlooks right\nY\n")
    assert [place["first_rank"] for place in done["top"]] == [2, 3, 4, 5, 6, 1]
    assert [(v.answer, v.note) for v in api.verdicts(store, result.id)] == [
        ("no", ""),
        ("yes", "looks right"),
    ]


def test_an_exported_log_imports_into_another_query_once(subnom, store, brain, result, vertices, tmp_path):
    api.verdict(store, result.id, vertices[0][0], "no", reviewer="ann", note='=A1, "quoted"\nsecond line')
    api.verdict(store, result.id, result.nominations[4].block, "yes", reviewer="bob")
    api.verdict(store, result.id, vertices[1][0], "yes", reviewer="ann")
    api.undo(store, result.id, reviewer="ann")
    table, other = tmp_path / "log.csv", brain.query().id
    table.write_text(subnom("verdicts", result.id, "--format", "csv").stdout)
    assert "2 new verdicts" in subnom("verdict", other, "--from", table).stderr
    assert import_verdicts(store, other, table) == 0
    assert in_force(store, other) == in_force(store, result.id)
    assert api.review(store, other).top == api.review(store, result.id).top


def test_a_table_as_a_spreadsheet_saves_it(store, result, vertices, tmp_path):
    a, b, c = vertices[0][:3]
    table = tmp_path / "answers.csv"
    table.write_bytes(
        f"\ufeffVertex ID;Answer;Notes\r\n{a};YES ;très bien\r\n{b};;\r\n{c};n;\r\n;;\r\n".encode()
    )
    assert import_verdicts(store, result.id, table, reviewer="ann") == 2
    block = result.nominations[0].block
    assert in_force(store, result.id) == [(a, block, "yes", "ann", "très bien"), (c, block, "no", "ann", "")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("vertex,answer\n{0},yes\nnobody,no\n", "line 3.*'nobody'"),
        ("vertex,answer\n{0},yes\n{0},perhaps\n", "line 3.*'perhaps'"),
        ("vertex,answer,time\n{0},yes,noon\n", "line 2.*'noon'"),
        ("vertex,note\n{0},yes\n", "needs the columns"),
    ],
)
def test_one_bad_row_imports_nothing(store, result, vertices, tmp_path, rows, message):
    table = tmp_path / "answers.csv"
    table.write_text(rows.format(vertices[0][0]))
    with pytest.raises(SubnomError, match=message):
        import_verdicts(store, result.id, table)
    assert api.verdicts(store, result.id) == []
