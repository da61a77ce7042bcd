"""The user's own nodes: as a graph, as examples, and as the place where results are written."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean
from subnom_db.api.loading.behind import is_behind
from subnom_db.api.loading.refresh import refresh
from subnom_db.api.loading.snapshot import load_cypher
from subnom_db.api.own.nodes import browse
from subnom_db.api.own.write_back import take_back, write_back, write_backs
from subnom_db.api.query.examples import cypher_examples
from subnom_db.api.query.nominate import nominate
from subnom_db.api.query.recording import show
from subnom_db.api.review.again import rerun_reviewed
from subnom_db.api.review.verdicts import next_question, verdict, verdicts
from subnom_db.model.errors import ConflictError, InputError, NotFoundError
from subnom_db.store.user_cypher import run_user_cypher

CASES = """UNWIND $numbers AS i
CREATE (:_Person {nhs: i, name: 'Person "' + i + '\\\\'})-[:PARTY_TO]->(crime:_Crime {ref: i, type: 'Drugs'}),
  (crime)-[:OCCURRED_AT {time: datetime('2024-01-01T00:00Z') + duration({days: i})}]->
  (:_Place {address: i + ' High St'})"""


@pytest.fixture(scope="module")
def prefix(empty_store):
    """Of the labels, which have keys except for places."""
    with empty_store.session("WRITE") as session:
        session.run("CREATE CONSTRAINT FOR (n:OwnPerson) REQUIRE n.nhs IS UNIQUE").consume()
        session.run("CREATE CONSTRAINT FOR (n:OwnCrime) REQUIRE n.ref IS UNIQUE").consume()
    return "Own"


@pytest.fixture
def own(store, cypher, name, prefix):
    """Runs Cypher on five cases, in which `_` stands for the prefix of a label."""

    def run(text, **parameters):
        return cypher(run.text(text), **parameters)

    run.text = lambda text: text.replace(":_", f":{prefix}")
    run.labels = [prefix + label for label in ("Person", "Crime", "Place")]
    nodes = f"MATCH (n:{'|'.join(run.labels)}) WITH n ORDER BY elementId(n)"
    run.everything = lambda: run(nodes + " RETURN labels(n), properties(n), COUNT { (n)--() }")
    run(CASES, numbers=[1, 2, 3, 4, 5])
    run.before = run.everything()
    load_cypher(store, name, labels=run.labels)
    yield run
    cypher(f"{nodes} DETACH DELETE n")
    cypher(f"DROP CONSTRAINT {name} IF EXISTS")


def like_case(store, name, own, number=1, **settings):
    path = own.text(f"MATCH p = (:_Person {{nhs: {number}}})-->()-->() RETURN p")
    return nominate(store, cypher_examples(store, path, scope=name), name, exact=True, **settings)


def numbers(rows):
    return [next(int(each.partition(":")[2]) for each in row.members if "Crime:" in each) for row in rows]


def test_keys_labels_types_direction_times_and_captions_are_taken(store, name, own, monkeypatch):
    graph, (person, crime, place) = catalog.graph(store, name), own.labels
    assert graph.directed and graph.n_vertices == 15 and f"{crime}:1" in graph.position_of
    assert Counter(map(graph.edge_types.name, range(10))) == {"PARTY_TO": 5, "OCCURRED_AT": 5}
    assert np.nanmin(graph.times) == datetime(2024, 1, 2, tzinfo=UTC).timestamp()
    captions = set(map(graph.caption_with_type, range(15)))
    assert {f'Person "2\\ ({person})', f"2 High St ({place})"} <= captions
    monkeypatch.setattr(store, "transact", None)
    assert not refresh(store, name).changed and own.everything() == own.before


@pytest.mark.parametrize(
    "text",
    [
        "MATCH p = (:_Person {nhs: 2})-->()-->() RETURN p",
        "MATCH (:_Crime {ref: 2})-[r]-() RETURN r",
        "MATCH (c {ref: 2, type: 'Drugs'})-[:PARTY_TO|OCCURRED_AT]-(n) WHERE c:_Crime RETURN c, collect(n)",
    ],
)
def test_nodes_relationships_and_paths_are_examples(store, name, own, text):
    (example,) = cypher_examples(store, own.text(text), scope=name)
    assert example.address == name and len(example.vertex_ids) == 3
    assert {f"{own.labels[0]}:2", f"{own.labels[1]}:2"} < set(example.vertex_ids)


def test_cypher_with_no_labels_does_not_take_the_copies(store, name, own):
    own("MATCH (c:_Crime) SET c.marker = $name", name=name)
    assert refresh(store, name).vertices_changed == 5
    text = f"MATCH (a {{marker: '{name}'}})-[r]->(b) RETURN a, r, b"
    assert load_cypher(store, name + "x", text).edges == 5
    assert not refresh(store, name + "x").changed


def test_each_row_has_cypher_that_shows_it(store, name, own):
    result = like_case(store, name, own)
    for number, text in zip(numbers(result), browse(store, result), strict=True):
        ((nodes, relationships),) = run_user_cypher(store, text)
        assert {node.get("nhs") or node.get("ref") or node["address"] for node in nodes} == {
            number,
            f"{number} High St",
        }
        assert sorted(each.type for each in relationships) == ["OCCURRED_AT", "PARTY_TO"]


def test_a_reused_element_id_gets_nothing_of_the_node_that_had_it(store, name, own):
    result = like_case(store, name, own)
    row_of = dict(zip(numbers(result), result, strict=True))
    for subject in [row_of[2].block, row_of[3].block, *row_of[4].members]:
        verdict(store, result.id, subject, "no")
    # Neo4j reuses ids at a time of its own choosing, so these nodes are made over in place.
    own(
        "MATCH (p:_Person)-->(c)-->(l) WHERE p.nhs IN [1, 2, 4] "
        "WITH *, p.nhs + 10 AS i SET p.nhs = i, c.ref = i, l.address = i + ' Low Rd'"
    )
    assert is_behind(store, name)
    with pytest.raises(InputError, match="lacks 3 nodes"):
        like_case(store, name, own, 12)
    assert write_back(store, result.id, name).nodes == 6
    assert own(f"MATCH (c:_Crime) WHERE c.{name}_rank IS NOT NULL RETURN c.ref ORDER BY c.ref") == [
        (3,),
        (5,),
    ]

    changes = refresh(store, name)
    assert (changes.vertices_added, changes.vertices_removed, changes.vertices_changed) == (9, 9, 0)
    assert [each.gone for each in verdicts(store, result.id)] == [True, False, True, True, True]
    assert len(show(store, result.id)) == len(result)
    assert next_question(store, result.id).block == row_of[5].block
    again = rerun_reviewed(store, result.id)
    answers = dict(zip(numbers(again), (row.answer for row in again), strict=True))
    assert answers == {3: "no", 5: None, 11: None, 12: None, 14: None}

    own(f"CREATE CONSTRAINT {name} FOR (n:_Place) REQUIRE n.address IS UNIQUE")
    for label, change in [("Away", "SET p.nhs = 33"), ("Back", "SET p.nhs = 3")]:
        own(f"MATCH (p:_Person)-->(:_Crime {{ref: 3}}) {change}")
        refresh(store, name)
        assert verdicts(store, result.id)[1].gone == (label == "Away")
    again = rerun_reviewed(store, result.id)
    assert numbers(row for row in again if row.answer == "no") == [3]


def test_write_back_and_taking_it_back(store, name, own):
    result = like_case(store, name, own)
    verdict(store, result.id, result[0].block, "no")
    rejected, *_, last = numbers(result)
    written = write_back(store, result.id, name)
    assert written in write_backs(store) and written.nodes == 3 * len(result)
    values = f"MATCH (c:_Crime {{ref: $n}}) RETURN c.{name}_rank, c.{name}_probability, c.{name}_verdict"
    assert own(values, n=rejected) == [(len(result), show(store, result.id)[-1].probability, "no")]
    assert not is_behind(store, name) and not refresh(store, name).changed

    assert write_back(store, result.id, name, top=1).nodes == 3 and own(values, n=last) == [(None,) * 3]
    run = clean(store, name, communities=2, outliers=0.1, starts=1)
    with pytest.raises(ConflictError, match=f"holds the results of {result.id}, on 3 nodes"):
        write_back(store, run.id, name)
    assert write_back(store, run.id, name, replace=True).nodes == 15
    flagged = own(f"MATCH (n) WHERE n.{name}_outlier OR n.{name}_rank IS NOT NULL RETURN count(n)")
    assert flagged == [(len(run.outliers),)]
    assert take_back(store, name).nodes == 15 and own.everything() == own.before
    with pytest.raises(NotFoundError):
        take_back(store, name)


def test_only_what_a_person_judged_gets_a_verdict(store, name, own):
    result = like_case(store, name, own)
    whole, judged = result[1].members, result[0].members[0]
    verdict(store, result.id, judged, "yes")
    verdict(store, result.id, result[1].block, "yes", block=True)
    verdict(store, result.id, whole[0], "no")
    assert (
        write_back(store, result.id, name, top=2, dry_run=True).nodes == 6 and own.everything() == own.before
    )
    write_back(store, result.id, name)
    marked = f"MATCH (n {{{name}_verdict: '%s'}}) RETURN n"
    for answer, expected in ("yes", {judged, *whole[1:]}), ("no", {whole[0]}):
        assert set(cypher_examples(store, marked % answer, scope=name)[0].vertex_ids) == expected


def test_values_are_not_stranded_by_an_edited_key_or_a_drop(store, name, own):
    query = like_case(store, name, own).id
    write_back(store, query, name)
    own("MATCH (c:_Crime) SET c.ref = c.ref + 100")
    for dropped in query, name:
        with pytest.raises(ConflictError, match=f"the write-back {name}"):
            dropping.drop(store, dropped)
    assert dropping.drop(store, name, cascade=True).write_backs == (name,)
    own("MATCH (c:_Crime) SET c.ref = c.ref - 100")
    assert own.everything() == own.before and name not in [each.name for each in write_backs(store)]


def test_a_value_of_the_users_is_neither_overwritten_nor_taken(store, name, own):
    query = like_case(store, name, own).id
    own(f"MATCH (c:_Crime {{ref: 1}}) SET c.{name}a_rank = 'mine'")
    write_back(store, query, name)
    own(f"MATCH (c:_Crime {{ref: 2}}) SET c.{name}_rank = 'mine'")
    before = own.everything()
    for refused in (name, name + "a"):
        with pytest.raises(ConflictError, match=f"{refused}_rank"):
            write_back(store, query, refused)
    assert own.everything() == before
    take_back(store, name)
    left = own(f"MATCH (c:_Crime) WHERE c.{name}_rank IS NOT NULL RETURN c.{name}_rank, c.{name}_probability")
    assert left == [("mine", None)]
