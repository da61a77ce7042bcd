"""The user's own data is left alone, keeps its types, and can be on another server."""

import time
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from zoneinfo import ZoneInfo

import pytest

import subnom_db
from subnom_db.api.database import Database
from subnom_db.model.columns import Duration, Point
from subnom_db.model.errors import DatabaseError, InputError
from subnom_db.store import snapshot
from subnom_db.store.connection import Connection
from subnom_db.store.private.server import PrivateServer

CLUB = """
CREATE (club:HighValue {id: 'club'})
WITH club UNWIND range(0, 7) AS i
CREATE (person:Person {email: 'p' + i, age: 30 + i, tags: ['x', ['y', 'z'][i % 2]]})
FOREACH (_ IN CASE WHEN i < 6 THEN [1] END | CREATE (person)-[:MEMBER_OF]->(club))
WITH collect(person) AS people UNWIND range(0, 7) AS i
WITH i, people[i] AS a, people[(i + 1) % 8] AS b
CREATE (a)-[:EDGE {ref: i, paid: datetime('2024-03-01T12:00+01:00') + duration({days: i})}]->(b)
"""
KEY = "CREATE CONSTRAINT FOR (n:Person) REQUIRE n.email IS UNIQUE"


@pytest.fixture
def db(server, empty_store, empty):
    empty()
    with Database(server.start) as opened:
        yield opened


def vertices(result):
    return sorted(row.vertex for row in result)


def test_their_queries_give_the_same_and_their_predicates_see_their_nodes(db, cypher):
    for text in (KEY, "CREATE CONSTRAINT FOR ()-[r:EDGE]-() REQUIRE r.ref IS UNIQUE", CLUB):
        cypher(text)
    theirs = [
        "MATCH (n) WHERE n.age IS NOT NULL RETURN sum(n.age)",
        "MATCH (n {email: 'p1'}) RETURN count(n)",
        "MATCH (n {id: 'club'}) RETURN count(n)",
        "MATCH ()-[r:EDGE|IN|PART_OF|OF|FOR|ABOUT|OWNED_BY|ROOT]->() RETURN count(r)",
    ]
    before = list(map(cypher, theirs))
    db.load_cypher("own")
    assert cypher("MATCH (v:SubnomVertex) RETURN count(v)") == [(0,)]
    db.load_graph("file", {"from": ["a", "b"], "to": ["b", "c"], "ref": [0, 0]})

    outside = db.expand(
        {"p0", "p1"}, "own", where="v:Person AND NOT EXISTS { (v)-[:MEMBER_OF]->(:HighValue) }"
    )
    assert vertices(outside) == ["p6", "p7"]
    assert vertices(db.expand({"p0", "p1"}, "own", where="'y' IN v.tags")) == ["p2", "p4", "p6"]
    db.verdict(db.expand({"p0", "p1"}, "own").id, "club", "yes")
    assert list(map(cypher, theirs)) == before and db.check() == []
    with pytest.raises(InputError, match="v:Person"):
        db.expand({"p0"}, "own", where="'Person' IN v.labels")
    with pytest.raises(InputError, match="never copied"):
        db.unpack("own")


TYPED = {
    "['x', 'y']": ["x", "y"],
    "date('1990-01-02')": date(1990, 1, 2),
    "[date('1990-01-02')]": [date(1990, 1, 2)],
    "localdatetime('2024-01-02T03:04:05.25')": datetime(2024, 1, 2, 3, 4, 5, 250_000),
    "datetime('2024-01-02T03:04Z')": datetime(2024, 1, 2, 3, 4, tzinfo=UTC),
    "datetime('2024-07-02T03:04[Europe/Paris]')": datetime(2024, 7, 2, 3, 4, tzinfo=ZoneInfo("Europe/Paris")),
    "localtime('09:30')": time_of_day(9, 30),
    "duration('P2DT3S')": timedelta(2, 3),
    "duration('P1M2D')": Duration(1, 2, 0),
    "point({longitude: 1.5, latitude: 2.5})": Point(4326, (1.5, 2.5)),
    "9007199254740993": 2**53 + 1,
}


def test_properties_keep_their_types_in_the_graph_in_native_nodes_and_in_backups(db, cypher, tmp_path):
    properties = ", ".join(f"p{place}: {text}" for place, text in enumerate(TYPED))
    cypher(KEY)
    cypher(f"CREATE (:Person {{email: 'a', mixed: 1, {properties}}}), (:Person {{email: 'b', mixed: '1'}})")
    db.load_cypher("own")
    graph = db.graph("own")
    assert [graph.properties[f"p{place}"].tolist() for place in range(len(TYPED))] == [
        [value, None] for value in TYPED.values()
    ]
    assert graph.properties["mixed"].tolist() == [1, "1"] and graph.properties["email"].tolist() == ["a", "b"]
    assert not db.refresh("own").changed

    db.save_graph("copy", graph)
    db.backup(tmp_path / "saved")
    db.drop("copy")
    db.restore(tmp_path / "saved", replace=True)
    equal = ", ".join(f"v.p{place} = {text}" for place, text in enumerate(TYPED))
    assert cypher(f"MATCH (v:SubnomVertex {{id: 'a'}}) RETURN {equal}") == [(True,) * len(TYPED)]


def test_native_datetimes_are_times_under_any_name(db, cypher):
    cypher(CLUB)
    db.load_cypher("own", types=["EDGE"])
    first = datetime(2024, 3, 1, 11, tzinfo=UTC).timestamp()
    assert sorted(db.graph("own").times) == [first + 86_400 * day for day in range(8)]


@pytest.mark.parametrize("returned", ["r", "a, r, b", "path"])
def test_relationships_are_gathered_on_the_server_unless_it_cannot(db, cypher, returned, monkeypatch):
    cypher(CLUB)
    text = f"MATCH path = (a)-[r:EDGE]->(b) RETURN {returned}"
    assert snapshot.UserStatement.tried(db, text, None).in_bulk
    assert db.load_cypher("own", text).edges == 8
    read = snapshot.read_statement

    def short_of_memory(transaction, statement):
        if statement.in_bulk:
            raise DatabaseError("injected")
        return read(transaction, statement)

    monkeypatch.setattr(snapshot, "read_statement", short_of_memory)
    assert not db.refresh("own").changed


def test_a_namesake_gets_no_verdict_and_an_edited_node_keeps_its_own(db, cypher):
    cypher(CLUB)
    cypher("MATCH (n:Person) SET n.name = n.email REMOVE n.email")
    db.load_cypher("own")
    query = db.expand({"p0", "p1"}, "own").id
    for vertex in ("p2", "p4"):
        db.verdict(query, vertex, "yes")
    cypher("MATCH (n {name: 'p2'}) DETACH DELETE n")
    cypher("MATCH (friend {name: 'p7'}) CREATE (:Person {name: 'p2', age: 70})-[:EDGE]->(friend)")
    cypher("MATCH (n {name: 'p4'}) SET n.name = 'renamed', n.age = 35")
    for _ in range(2):
        db.write_back(query, "mark")
        assert cypher("MATCH (n {mark_verdict: 'yes'}) RETURN n.name") == [("renamed",)]
        db.refresh("own")
        assert [(each.vertex, each.gone) for each in db.verdicts(query)] == [("p2", True), ("p4", False)]


def test_a_node_that_is_deleted_during_a_load_passes_on_no_edges(db, cypher, monkeypatch):
    """Between transactions, Neo4j gives out a deleted node's element id again within a few seconds."""
    cypher(KEY)
    cypher(CLUB)
    paged = snapshot._paged

    def after_a_deletion(*arguments, **parameters):
        monkeypatch.undo()
        ((freed,),) = cypher("MATCH (n {email: 'p7'}) WITH n, elementId(n) AS id DETACH DELETE n RETURN id")
        deadline = time.monotonic() + 4
        while time.monotonic() < deadline and not cypher(
            "MATCH (n) WHERE elementId(n) = $id RETURN 1", id=freed
        ):
            cypher("MATCH (p {email: 'p3'}) UNWIND range(1, 500) AS _ CREATE (:Visitor)-[:MEMBER_OF]->(p)")
            time.sleep(0.4)
        return paged(*arguments, **parameters)

    monkeypatch.setattr(snapshot, "_paged", after_a_deletion)
    db.load_cypher("own", labels=["Person"])
    graph = db.graph("own")
    assert set(map(graph.edge_types.name, range(graph.n_edges))) == {"EDGE"} and graph.n_edges == 6


def test_the_source_can_be_another_server_which_is_only_read(db, cypher, server, subnom, tmp_path, request):
    other = PrivateServer(tmp_path)
    request.addfinalizer(lambda: other.stop(patience=0))
    endpoint = other.start()
    source = Connection(lambda: endpoint)
    request.addfinalizer(source.close)

    def run(text):
        with source.session("WRITE") as session:
            return session.run(text).values()

    def state():
        return run("CALL db.labels()"), run("SHOW INDEXES YIELD name"), run("MATCH (n) RETURN properties(n)")

    run(KEY), run(CLUB)
    before = state()
    settings = {"SUBNOM_SOURCE_URI": endpoint.uri, "SUBNOM_SOURCE_PASSWORD": endpoint.password}
    subnom("load", "cypher", "own", env=settings)
    with subnom_db.connect(home=server.home, source=endpoint.uri, source_password=endpoint.password) as both:
        with pytest.MonkeyPatch.context() as patch:
            # Every other session is opened for reading, in which Neo4j itself refuses to write.
            patch.setattr(both.source, "transact", None)
            case = both.cypher_examples("MATCH (n:Person) WHERE n.age < 32 RETURN n", scope="own")
            result = both.expand(case, "own", where="v.age > 35")
            assert vertices(result) == ["p6", "p7"] and not both.refresh("own").changed
            both.verdict(result.id, "p6", "yes")
        assert state() == before and cypher("MATCH (n:Person) RETURN count(n)") == [(0,)]

        both.write_back(result.id, "mark")
        assert run("MATCH (n {mark_verdict: 'yes'}) RETURN n.email") == [["p6"]]
        assert "SUBNOM_SOURCE_URI" in db.expand({"p0"}, "own").query.notes[-1]
        with pytest.raises(InputError, match=endpoint.uri):
            db.refresh("own")
        both.take_back("mark")
        assert state() == before
