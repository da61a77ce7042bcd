"""Counting and streaming occurrences, and ranking the rows of the user's own Cypher."""

import csv
import io
import json

import networkx as nx
import pytest

import subnom_db
from subnom_db.api.jobs import runner as jobs
from subnom_db.api.loading.files import load_graph
from subnom_db.api.loading.snapshot import load_cypher
from subnom_db.api.query.nominate import nominate, rerun
from subnom_db.api.query.recording import show
from subnom_db.api.review.verdicts import next_question, verdict
from subnom_db.model.errors import InputError

PEOPLE = {
    "id": ["ann", "bob", "=cy", "dee", "phone"],
    ":LABEL": ["Person", "Person", "Person", "Person;Officer", "Phone"],
    "age": [40, 35, 20, None, None],
}
PAYMENTS = {
    "source": ["ann", "bob", "=cy", "ann", "dee", "ann"],
    "target": ["bob", "=cy", "ann", "dee", "phone", "phone"],
    "amount": [9, 8, 7, 1, 1, 1],
}
FALLING = (
    "MATCH (a)-[r*2..3]->(z) "
    "WHERE all(i IN range(1, size(r) - 1) WHERE r[i].amount < r[i - 1].amount) RETURN a"
)
FALLING_SETS = [
    ["=cy", "ann", "bob"],
    ["=cy", "ann", "dee"],
    ["=cy", "ann", "phone"],
    ["=cy", "ann", "bob", "dee"],
    ["=cy", "ann", "bob", "phone"],
]


@pytest.fixture
def people(store, name):
    return load_graph(store, name, PAYMENTS, nodes=PEOPLE, directed=True).name


def test_the_command_counts_lists_and_ranks_the_same_sets(subnom, people, tmp_path):
    asked = "nominate", "--pattern", FALLING, "--in", people
    assert subnom.json(*asked, "--count") == {"occurrences": 5, "complete": True}
    assert subnom.json(*asked, "--exact", "--count", "--max-steps", 1)["complete"] is False
    streamed = subnom.json(*asked, "--all")
    subnom(*asked, "--output", tmp_path / "all.csv")
    written = list(csv.DictReader(io.StringIO((tmp_path / "all.csv").read_text())))
    ranked = subnom.json(*asked, "--members")
    for members in (
        [row["members"] for row in streamed],
        [json.loads(row["members"]) for row in written],
        [row["members"] for row in ranked],
    ):
        assert sorted(map(sorted, members)) == sorted(FALLING_SETS)
    assert {row["mapping"]["z"] for row in ranked} <= {"ann", "=cy", "dee", "phone"}
    assert "'=cy" in {row["a"] for row in written}
    assert "already exists" in subnom(*asked, "--output", tmp_path / "all.csv", expect=1).stderr
    assert "--top" in subnom(*asked, "--count", "--top", 3, expect=2).stderr
    assert not subnom(
        "nominate",
        "--pattern",
        "(a) WHERE a.amount > 1",
        "--in",
        people,
        "--all",
        "--format",
        "csv",
        expect=1,
    ).stdout


def test_a_result_of_any_length_is_stored_explained_and_reviewed(store, subnom, people):
    result = nominate(store, FALLING, people)
    assert show(store, result.id) == result and [len(row.edges) for row in result] == [2, 2, 2, 3, 3]
    assert subnom("explain", result.id, 5).stdout
    verdict(store, result.id, result[4].block, "yes")
    assert next_question(store, result.id) is not None


def test_induced_leaves_out_sets_with_further_edges(subnom, people):
    asked = "nominate", "--pattern", "(a)-->(b)-->(c)", "--in", people
    assert subnom.json(*asked, "--count")["occurrences"] == 4
    rows = subnom.json(*asked, "--induced", "--members")
    assert sorted(sorted(row["members"]) for row in rows) == [["=cy", "ann", "dee"], ["=cy", "ann", "phone"]]
    assert subnom.json(*asked, "--induced", "--count")["occurrences"] == 2


def test_where_speaks_of_everyone_with_the_label(store, people):
    result = nominate(store, "(:Person)-->(:Phone)", people, exact=True, where="v.age > 30")
    assert [row.members for row in result] == [["ann", "phone"]]


def test_a_stream_has_no_end_but_the_graphs():
    star = nx.star_graph(500)
    found = subnom_db.occurrences(star, pattern="(a)--(b)--(c)")
    assert sum(each.mapping["b"] == "0" for each in found) == 124_750 == found.total and found.complete
    assert (
        subnom_db.occurrences(star, nx.path_graph(["x", "y", "z"]), "(a)--()--()").count().occurrences
        == 124_750
    )


def test_an_examples_labels_are_matched():
    graph, example = nx.cycle_graph(6), nx.path_graph("xy")
    nx.set_node_attributes(graph, dict(enumerate("CCNCCN")), "label")
    nx.set_edge_attributes(
        graph, {edge: "double" if edge == (1, 2) else "single" for edge in graph.edges}, "label"
    )
    nx.set_node_attributes(example, {"x": "C", "y": "N"}, "label")
    nx.set_edge_attributes(example, "single", "label")
    found = subnom_db.nominate(graph, example, exact=True)
    assert sorted(row.members for row in found) == [["0", "5"], ["2", "3"], ["4", "5"]]
    assert "matched by their 'label'" in found.query.notes[0]
    assert subnom_db.occurrences(graph, example).count().occurrences == 3
    assert sorted(row.members for row in subnom_db.nominate(graph, example) if row.exact)[0] == ["0", "5"]
    nx.set_node_attributes(graph, {vertex: f"name {vertex}" for vertex in graph}, "label")
    assert "is not matched" in subnom_db.nominate(graph, example, exact=True).query.notes[0]


def test_the_rows_of_the_users_cypher_are_ranked_reviewed_and_watched(store, cypher, name, empty):
    empty()
    cypher(
        "UNWIND range(0, 5) AS i CREATE (a:Acct {ref: i})-[:PAID]->(b:Acct {ref: i + 10})"
        "-[:PAID]->(c:Acct {ref: i + 20}) "
        "FOREACH (x IN CASE WHEN i IN [0, 3] THEN [1] ELSE [] END | CREATE (c)-[:PAID]->(a))"
    )
    load_cypher(store, name, "MATCH (a:Acct)-[r]->(b) RETURN a, r, b")
    rows = "MATCH p = (a:Acct)-->()-->() WHERE a.ref < 10 OPTIONAL MATCH (a)<--(x) RETURN p, x"
    (case,) = nominate(store, "({ref: 0})-->()-->()", name, exact=True)
    result = nominate(store, subnom_db.Example(name, case.members), name, candidates=rows)
    assert len(result) == 5 and sorted(result[0].subgraph.graph.properties["ref"]) == [3, 13, 23]
    assert result[0].delta < result[1].delta and show(store, result.id) == result
    verdict(store, result.id, result[1].block, "no")
    assert [row.members for row in rerun(store, result.id)] == [row.members for row in result]
    jobs.add_job(store, name, query=result.id)
    with pytest.raises(InputError, match="Only Cypher that reads"):
        nominate(store, subnom_db.Example(name, case.members), name, candidates="CREATE (n) RETURN n")


def test_candidates_can_be_stored_vertices_or_ids(store, subnom, people):
    nodes = f"MATCH (a:SubnomVertex {{graph: '{people}'}})-[:SUBNOM_EDGE]->(b) RETURN a, b"
    asked = "nominate", "--pattern", "(:Person)-->(:Phone)", "--in", people, "--members", "--candidates"
    rows = subnom.json(*asked, nodes)
    assert len(rows) == 6 and rows[0]["members"] == ["ann", "phone"]
    assert [row["members"] for row in subnom.json(*asked, nodes.replace("a, b", "[a.id, b.id]"))] == [
        row["members"] for row in rows
    ]
    assert "no vertex of" in subnom(*asked, "RETURN 'nobody'", expect=1).stderr
