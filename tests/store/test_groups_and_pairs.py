"""`expand` and `align` as stored queries: asked, reviewed, rerun and dropped."""

import networkx
import numpy as np
import pytest

import subnom_db
from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.files import load_graph
from subnom_db.api.loading.refresh import refresh
from subnom_db.api.query.explain import explain_query
from subnom_db.api.query.nominate import align, expand, rerun
from subnom_db.api.questions.pairs import places_of
from subnom_db.api.review import verdicts as review
from subnom_db.api.review.session import Session
from subnom_db.model.errors import InputError, NotFoundError
from subnom_db.model.graph import Graph, Subgraph

GROUPS = networkx.planted_partition_graph(4, 25, 0.35, 0.04, seed=1)
NETWORK = networkx.powerlaw_cluster_graph(60, 3, 0.4, seed=2)
COPY = networkx.relabel_nodes(NETWORK, {v: f"b{(7 * v) % 60}" for v in NETWORK})
TRUTH = {str(v): f"b{(7 * v) % 60}" for v in NETWORK}


@pytest.fixture
def pair(store, name):
    return load_graph(store, name, NETWORK).name, load_graph(store, name + "b", COPY).name


def test_a_group_is_expanded_alike_in_memory_and_on_the_command_line(store, subnom, name, tmp_path):
    load_graph(store, name, GROUPS)
    (tmp_path / "few.txt").write_text("0\n1\n2\n3\n4\n")
    rows = subnom.json("expand", "--vertex-ids", tmp_path / "few.txt", "--in", name, "--top", 20)
    assert list(rows[0]) == ["query", "rank", "vertex", "probability"]
    assert sum(5 <= int(row["vertex"]) < 25 for row in rows) >= 18
    assert [row["vertex"] for row in rows] == [
        row.vertex for row in subnom_db.expand(GROUPS, range(5), top=20)
    ]


def test_an_answer_reranks_the_whole_group_and_can_be_undone(store, name):
    load_graph(store, name, GROUPS)
    result = expand(store, {0, 1, 2}, name)
    assert "probably has" in result.query.notes[0]
    before = {row.vertex: row.probability for row in result}
    state = review.verdict(store, result.id, "60", "yes")
    assert state.top[0].name == "60" and state.question.vertex != "60"
    after = {row.vertex: row.probability for row in catalog.show(store, result.id)}
    far = set(before) - set(map(str, GROUPS[60]))
    assert np.mean([before[vertex] != after[vertex] for vertex in far]) > 0.9
    review.undo(store, result.id)
    assert {row.vertex: row.probability for row in catalog.show(store, result.id)} == pytest.approx(before)


def test_the_next_question_does_not_wait_for_the_method_and_a_lost_search_is_taken_up(
    store, name, monkeypatch
):
    load_graph(store, name, GROUPS)
    result, twin = (expand(store, {0, 1, 2}, name) for _ in range(2))
    settled = review.verdict(store, twin.id, "60", "yes", wait=True)
    with monkeypatch.context() as patch:
        # As if the process had ended before its search did.
        patch.setattr(Session, "_begin_search", lambda self: None)
        early = review.verdict(store, result.id, "60", "yes")
    assert early.searching and not settled.searching and early.question.vertex != "60"
    assert [place.name for place in early.top] == ["60", *(row.vertex for row in result[:9])]
    assert review.review(store, result.id, wait=True).top == settled.top


def test_a_group_is_asked_about_by_name_and_its_review_agrees_with_its_ranking(store, name):
    people = networkx.relabel_nodes(GROUPS, lambda vertex: f"p{vertex}")
    load_graph(store, name, people)
    given = {"p0", "p1", "p2"}
    result = expand(store, given, name)
    question = review.next_question(store, result.id)
    assert question.words == f"Does {question.vertex} belong to the group?"
    ends = {end for tie in question.ties for end in (tie.source, tie.target)}
    assert ends - {question.vertex} == given & set(people[question.vertex])
    answered = review.verdict(store, result.id, "p3", "yes", wait=True)
    assert answered.verdict.asked == "Does p3 belong to the group?"

    people.add_edges_from(("p90", member) for member in given)
    refresh(store, name, people)
    ranking = [(row.vertex, row.probability) for row in catalog.show(store, result.id, top=30)]
    assert [(place.name, place.value) for place in review.review(store, result.id, top=30).top] == ranking


def test_an_alignment_has_a_row_for_every_vertex(store, subnom, pair, tmp_path):
    (tmp_path / "known.csv").write_text("ours,theirs\n0,b0\n1,b7\n")
    rows = subnom.json("align", *pair, "--known", tmp_path / "known.csv")
    sure = {row["vertex"]: row["partner"] for row in rows if row["confidence"] >= 0.9}
    assert {row["vertex"] for row in rows} == set(TRUTH) and len(sure) > 50 and sure.items() <= TRUTH.items()
    assert min(row["confidence"] for row in rows if row["vertex"] in "01") == pytest.approx(1)
    in_memory = subnom_db.align(NETWORK, COPY, known={0: "b0", 1: "b7"})
    assert [row.confidence for row in in_memory] == pytest.approx([row["confidence"] for row in rows])
    assert len(rerun(store, rows[0]["query"])) == 60
    dropping.drop(store, pair[0])
    with pytest.raises(NotFoundError):
        catalog.show(store, rows[0]["query"])


def test_members_and_pairs_are_explained(store, pair):
    member = explain_query(store, expand(store, {0, 1, 2}, pair[0]).id)
    linked = len({0, 1, 2} & set(NETWORK[int(member.vertex)]))
    assert f"linked to {linked} of the 3 known members" in " ".join(member.sentences)
    assert member.edges.extra == linked and member.evidence[0].share > 0
    paired = explain_query(store, align(store, *pair).id, "5")
    assert paired.partner == TRUTH["5"] and not paired.differences
    assert {each.example for each in paired.pairs} == {"5", *map(str, NETWORK[5])}
    assert "around 5" in paired.svg()


def test_known_pairs_of_one_graph_can_be_written_either_way_round():
    graph = Graph.from_adjacency(np.eye(4, k=1))
    left, right = Subgraph(graph, np.arange(2)), Subgraph(graph, np.arange(2, 4))
    assert places_of([("0", "3"), ("2", "1")], left, right).tolist() == [[0, 1], [1, 0]]


def test_a_confirmed_pair_settles_the_rest(store, name):
    """A path can be laid on its copy either way round."""
    load_graph(store, name, networkx.path_graph(9))
    load_graph(store, name + "b", networkx.path_graph("abcdefghi"))
    result = align(store, name, name + "b")
    assert max(row.confidence for row in result if row.vertex != "4") < 0.8
    assert review.next_question(store, result.id).partner.vertex in "abcdefghi"
    for partners in "abcdefghi", "ihgfedcba":
        review.verdict(store, result.id, "0", "yes", partner=partners[0])
        assert {row.vertex: row.partner for row in catalog.show(store, result.id)} == dict(
            zip("012345678", partners, strict=True)
        )
    review.verdict(store, result.id, "0", "no")
    assert [row.partner for row in catalog.show(store, result.id) if row.vertex == "0"] == ["a"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0,b0\n1,nobody\n", "nobody"),
        ("0,b0\n0,b7\n", "two partners"),
        ("a,b,right\n0,b0,no\n", "true pairs"),
        ("a\n0\n", "needs the columns"),
    ],
)
def test_wrong_known_pairs_are_refused(store, pair, tmp_path, text, complaint):
    (tmp_path / "known.csv").write_text(text)
    with pytest.raises((InputError, NotFoundError), match=complaint):
        align(store, *pair, known=tmp_path / "known.csv")
