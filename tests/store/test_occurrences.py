"""Candidates that are found by search, as stored queries."""

import pytest

import subnom_db
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.files import load_graph
from subnom_db.api.query.nominate import nominate, rerun
from subnom_db.api.review import verdicts as review
from subnom_db.api.review.again import rerun_reviewed
from subnom_db.api.upkeep.check import check
from subnom_db.model.errors import InputError

OWNS = "(:Person)-[:OWNS]->(:Phone)"
PEOPLE = 6
NODES = {
    "id": [f"{kind}{n}" for kind in "pt" for n in range(PEOPLE)],
    ":LABEL": ["Person"] * PEOPLE + ["Phone"] * PEOPLE,
    "age": [*range(20, 20 + PEOPLE), *[None] * PEOPLE],
}
EDGES = {
    "source": [f"p{n}" for n in range(PEOPLE)],
    "target": [f"t{n}" for n in range(PEOPLE)],
    ":TYPE": ["OWNS"] * (PEOPLE - 1) + ["STOLE"],
}


@pytest.fixture
def phones(store, name):
    return load_graph(store, name, EDGES, nodes=NODES, directed=True).name


def test_exact_occurrences_say_whether_they_are_all(store, subnom, phones):
    rows = subnom.json("nominate", "--pattern", OWNS, "--in", phones, "--exact", "--members")
    assert sorted(row["members"] for row in rows) == [[f"p{n}", f"t{n}"] for n in range(PEOPLE - 1)]
    assert all(row["exact"] and sorted(row["mapping"].values()) == row["members"] for row in rows)
    assert catalog.show(store, rows[0]["query"]).query.complete
    some = rerun(store, rows[0]["query"], top=2)
    assert len(some) == 2 and some.query.complete is False


def test_near_misses_follow_and_read_back(store, phones):
    result = nominate(store, OWNS, phones)
    assert [row.exact for row in result[:PEOPLE]] == [True] * (PEOPLE - 1) + [False]
    assert [row.probability == 1 for row in result] == [row.exact for row in result]
    assert "STOLE" in " ".join(result[PEOPLE - 1].differences)
    assert catalog.show(store, result.id) == result
    in_memory = subnom_db.nominate(catalog.graph(store, phones), pattern=OWNS)
    assert [row.members for row in in_memory] == [row.members for row in result]


@pytest.mark.parametrize("delta", ["default", "size"])
def test_the_whole_list_holds_the_example_whatever_the_delta(store, phones, delta):
    result = nominate(store, subnom_db.Example(phones, ["p0", "t0"]), phones, exact=True, delta=delta)
    assert sorted(row.members[0] for row in result) == [f"p{n}" for n in range(PEOPLE - 1)]
    assert result.query.complete and "whole" in result.query.notes[0]
    assert catalog.show(store, result.id) == result


@pytest.mark.parametrize("delta", ["default", "size"])
def test_no_occurrence_is_an_answer_too(store, phones, delta):
    result = nominate(store, "(:Phone)-[:OWNS]->(:Person)", phones, exact=True, delta=delta)
    assert not result and result.query.complete and not catalog.show(store, result.id)
    assert not [problem for problem in check(store) if result.id in problem]


def test_where_speaks_of_the_types_that_have_the_property(store, phones):
    result = nominate(store, OWNS, phones, exact=True, where="v.age > 22")
    assert sorted(row.members[0] for row in result) == ["p3", "p4"]
    with pytest.raises(InputError, match="neither true nor false"):
        nominate(store, OWNS, phones, exact=True, where="v.agee > 22")


def test_an_example_can_be_a_file(subnom, phones, tmp_path):
    (tmp_path / "case.csv").write_text("source,target,tie\nx,y,STOLE\n")
    rows = subnom.json(
        "nominate", tmp_path / "case.csv", "--edge-type", "tie", "--directed", "--in", phones, "--exact"
    )
    assert [row["mapping"] for row in rows] == [{"x": "p5", "y": "t5"}]


def test_a_rejected_occurrence_stays_rejected_in_a_rerun(store, phones):
    result = nominate(store, OWNS, phones)
    review.verdict(store, result.id, result[0].block, "no")
    assert [row.members for row in rerun_reviewed(store, result.id) if row.answer == "no"] == [
        result[0].members
    ]
