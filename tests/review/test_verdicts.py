"""Verdicts in a real database."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from subnom_db.api.catalog.dropping import drop
from subnom_db.api.catalog.listing import blocks, graph, show
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.review import verdicts as api
from subnom_db.api.review.again import nominate_confirmed
from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.model.errors import ConflictError, InputError, LimitError, NotFoundError
from subnom_db.store.connection import Store


def cypher(store, text, **parameters):
    with store.session() as session:
        return [tuple(record) for record in session.run(text, **parameters)]


def first_ranks(store, query):
    return [nomination.first_rank for nomination in show(store, query).nominations]


def test_a_verdict_moves_the_stored_ranking_and_shows_in_the_graph(store, result, vertices):
    note = "'}) DETACH DELETE query //\n=1+1"
    for vertex in vertices[3][:3]:
        after = api.verdict(store, result.id, vertex, "yes", reviewer="ann", note=note)
    best = show(store, result.id).nominations[0]
    assert (best.first_rank, best.answer) == (4, "yes")
    assert (best.block, best.probability) == (after.top[0].name, after.top[0].value)
    assert cypher(
        store,
        "MATCH (:SubnomQuery {id: $id})<-[:SUBNOM_FOR]-(v:SubnomVerdict)-[:SUBNOM_ABOUT]->(x:SubnomVertex) "
        "RETURN x.id, v.answer, v.reviewer, v.note, v.current ORDER BY v.sequence",
        id=result.id,
    ) == [(vertex, "yes", "ann", note, True) for vertex in vertices[3][:3]]


def test_undo_is_a_further_record_and_restores_what_was_before(store, result, vertices):
    vertex = vertices[0][0]
    api.verdict(store, result.id, vertex, "no", reviewer="ann")
    after_no = show(store, result.id).nominations
    api.verdict(store, result.id, vertex, "yes", reviewer="ann")
    with pytest.raises(InputError, match="no answer by bob"):
        api.undo(store, result.id, reviewer="bob")
    api.undo(store, result.id, reviewer="ann")
    assert show(store, result.id).nominations == after_no
    log = api.verdicts(store, result.id)
    assert [(each.answer, each.current) for each in log] == [("no", True), ("yes", False), ("undo", False)]
    assert log[2].undoes == log[1].id
    flags = "MATCH (v:SubnomVerdict {query: $id}) RETURN v.current ORDER BY v.sequence"
    assert cypher(store, flags, id=result.id) == [(True,), (False,), (False,)]
    api.undo(store, result.id, reviewer="bob", verdict_id=log[0].id)
    assert show(store, result.id).nominations == result.nominations


def test_a_retry_counts_once_even_from_another_connection(store, result, vertices):
    with Store(lambda: store.endpoint) as other:
        api.review(other, result.id)
        outcomes = [
            api.verdict(each, result.id, vertices[0][0], "no", id="a") for each in (store, store, other)
        ]
        assert outcomes[0] == outcomes[1] == outcomes[2]
        with pytest.raises(ConflictError, match="'a' is taken"):
            api.verdict(other, result.id, vertices[0][0], "yes", id="a")
        api.verdict(other, result.id, vertices[1][0], "no", id="b")
        for each in (store, other):
            api.undo(each, result.id, id="c")
    assert [(each.id, each.current) for each in api.verdicts(store, result.id)] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]


def test_threads_share_a_query(store, result, vertices):
    def work(reviewer):
        for vertex in vertices[2][:5]:
            api.verdict(store, result.id, vertex, "yes", reviewer=reviewer)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "abc"))
    assert [(each.reviewer, each.yes) for each in api.reviewers(store, result.id)] == [
        (name, 5) for name in "abc"
    ]
    assert first_ranks(store, result.id) == [3, 1, 2, 4, 5, 6]


def test_a_whole_block_by_address_or_name_becomes_an_example(store, result):
    with pytest.raises(InputError, match="is confirmed yet"):
        nominate_confirmed(store, result.id)
    first, *_, last = (nomination.block for nomination in result.nominations)
    api.verdict(store, result.id, first, "no")
    after = api.verdict(store, result.id, last.split("/")[-1], "yes", block=True)
    assert (after.verdict.vertex, after.verdict.block) == (None, last)
    assert first_ranks(store, result.id) == [6, 2, 3, 4, 5, 1]
    about = "MATCH (:SubnomVerdict {query: $id})-[:SUBNOM_ABOUT]->(b:SubnomBlock) RETURN b.address"
    assert set(cypher(store, about, id=result.id)) == {(first,), (last,)}
    again = nominate_confirmed(store, result.id)
    assert [example.address for example in again.query.examples] == [result.query.examples[0].address, last]
    assert last not in [nomination.block for nomination in again.nominations]
    assert (again.nominations[-1].block, again.nominations[-1].answer) == (first, "no")


def test_changing_the_rule_ranks_the_same_verdicts_again(store, result, vertices):
    api.verdict(store, result.id, vertices[0][0], "yes")
    api.verdict(store, result.id, vertices[0][1], "no")
    by_default = show(store, result.id).nominations
    api.set_rule(store, result.id, "paper", per_block=2)
    assert first_ranks(store, result.id) == [2, 3, 4, 5, 6, 1]
    with Store(lambda: store.endpoint) as other:
        assert api.next_question(other, result.id).vertex in vertices[1]
    api.set_rule(store, result.id)
    assert show(store, result.id).nominations == by_default


def test_a_function_can_be_the_reviewer(store, result, vertices):
    questions = []
    done = api.review_automatically(
        store, result.id, lambda q: questions.append(q) or q.vertex in vertices[2]
    )
    assert (done.top[0].first_rank, done.top[0].confirmed) == (3, True)
    assert not done.question.worthwhile
    first = questions[0]
    assert first.block == result.nominations[0].block
    assert first.properties["hemisphere"] == "right"
    assert first.degree >= len(first.neighbours) > 0
    assert {neighbour.vertex for neighbour in first.neighbours} <= set(vertices[0])


def test_vertex_rankings(store, brain):
    result = brain.query(vertices=True)
    low = result.nominations[-1].vertex
    after = api.verdict(store, result.id, low, "yes")
    assert after.question.block is None and "x" in after.question.properties
    now = show(store, result.id).nominations
    joined = set(brain.graph.ids[brain.graph.adjacency[[int(low)]].indices])
    risen = {each.vertex for each in now if each.rank < each.first_rank}
    assert {low} < risen <= joined | {low}
    assert [each.score for each in now] == sorted((each.score for each in now), reverse=True)
    assert nominate_confirmed(store, result.id).query.examples[1].vertex_ids == (low,)
    api.undo(store, result.id)
    assert show(store, result.id).nominations == result.nominations


def test_a_no_reaches_every_overlapping_candidate(store, brain):
    result = nominate(store, f"{brain.name}:left/region_03", brain.name, level="all", delta="size")
    api.verdict(store, result.id, brain.members(":right/region_01")[0], "no")
    answered = {each.block for each in show(store, result.id).nominations if each.answer}
    assert answered == {f"{brain.name}:right", f"{brain.name}:right/region_01"}


def test_bad_verdicts_write_nothing(store, brain, result, vertices):
    vertex = vertices[0][0]
    for error, arguments, options in [
        (NotFoundError, ("nobody", "yes"), {}),
        (NotFoundError, ("region_99", "yes"), {"block": True}),
        (InputError, (vertex, "perhaps"), {}),
        (InputError, (vertex, "yes"), {"reviewer": " "}),
        (LimitError, (vertex, "yes"), {"note": "x" * 10_001}),
    ]:
        with pytest.raises(error):
            api.verdict(store, result.id, *arguments, **options)
    assert api.verdicts(store, result.id) == []
    outside = api.verdict(store, result.id, brain.members(":left")[0], "yes", note="x" * 10_000)
    assert outside.verdict.block is None
    assert show(store, result.id).nominations == result.nominations


def test_replace_and_drop_keep_verdicts_unless_told(store, new_brain):
    brain = new_brain(store)
    query = brain.query().id
    vertex = api.next_question(store, query).vertex
    api.verdict(store, query, vertex, "yes")
    with pytest.raises(ConflictError, match=f"1 on query {query}"):
        save_graph(store, brain.name, brain.graph, replace=True)
    with pytest.raises(ConflictError, match=f"1 on query {query}"):
        drop(store, brain.name)
    assert len(api.verdicts(store, query)) == 1
    drop(store, brain.name, discard_verdicts=True)
    with pytest.raises(NotFoundError):
        api.verdict(store, query, vertex, "no")
    assert cypher(store, "MATCH (v:SubnomVerdict {query: $id}) RETURN v", id=query) == []


def test_reddit_blocks_need_no_native_vertices(store, name, tmp_path):
    load_reddit(store, name, write_invented_dumps(tmp_path), period="month", native=False)
    first, second, *_ = (each.block for each in blocks(store, name))
    result = nominate(store, blocks(store, first)[0].block, second)
    question = api.next_question(store, result.id)
    assert question.link.startswith("https://www.reddit.com/") and "kind" in question.properties
    last = result.nominations[-1].block
    for vertex in graph(store, last).ids[-6:]:
        after = api.verdict(store, result.id, vertex, "yes")
    assert (after.top[0].name, after.top[0].confirmed) == (last, True)
    with pytest.raises(NotFoundError):
        api.verdict(store, result.id, "t1_nothing", "yes")
