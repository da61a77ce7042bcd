"""Users' Cypher can read the graph and nothing else. Files and URLs here are the test's own."""

import random
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.model.errors import DatabaseError, InputError
from subnom_db.store.guard import check_words
from subnom_db.store.user_cypher import run_user_cypher, select_where

CLAUSES = [
    "CALL db.labels() YIELD label",
    "CALL db.labels YIELD label",
    "OPTIONAL CALL db.labels() YIELD label",
    "CALL `db`.`labels`() YIELD label",
    "CALL db.ping()",
    "LOAD CSV FROM '{url}' AS row",
    "LOAD CSV WITH HEADERS FROM '{url}' AS row",
    "WITH apoc.text.join(['a'], '') AS joined",
    "WITH `genai.vector.encode`('a') AS encoded",
    "SHOW TRANSACTIONS YIELD transactionId",
    "TERMINATE TRANSACTIONS 'none' YIELD message",
    "USE system",
    "USE (system)",
    "CREATE (:Intruder)",
]
SUBQUERIES = [
    "COLLECT { _ RETURN 1 }",
    "COUNT { _ RETURN 1 }",
    "EXISTS { _ RETURN 1 }",
    "EXISTS { CALL () { _ RETURN 1 AS one } RETURN one }",
    "COLLECT { RETURN 1 AS one UNION _ RETURN 1 AS one }",
]
EXPRESSIONS = [
    "_",
    "[x IN [1] | _]",
    "[x IN [1] WHERE _ IS NULL]",
    "[x IN [_] | x]",
    *(f"{word}(x IN [1] WHERE _ IS NULL)" for word in ("any", "all", "none", "single")),
    "reduce(total = null, x IN [1] | _)",
    "CASE WHEN _ IS NULL THEN 1 END",
    "CASE 1 WHEN 1 THEN _ END",
    "coalesce(null, _)",
    "{key: _}",
    "[m IN [{a: 1}] | m {.a, key: _}]",
    "[1][size([_])]",
    "[(:Absent)-->() | _]",
    "[(a:Absent WHERE _ IS NULL)-->() | 1]",
    "EXISTS { (:Absent {key: _}) }",
    "EXISTS { (:Absent) ((a)-->() WHERE _ IS NULL)+ () }",
    "COLLECT { RETURN 1 ORDER BY _ }",
]
SPACES = [" ", "\n", "\t", "/* ' */", ' // " \n', " //\r", "\u00a0", "\u2003"]


@pytest.fixture(scope="module")
def web():
    """A server on loopback that lists the requests it gets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/rows.csv"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_no_forbidden_clause_runs_however_it_is_nested(store, cypher, web):
    rng = random.Random(0)
    for clause in CLAUSES:
        for expression in EXPRESSIONS:
            spelled = rng.choice(SPACES).join(clause.format(url=web.url).split(" "))
            outer = "_" if "Intruder" in clause else rng.choice(EXPRESSIONS)
            nested = outer.replace("_", expression)
            nested = nested.replace("_", rng.choice(SUBQUERIES)).replace("_", spelled)
            with pytest.raises(InputError, match=r"Only Cypher that reads|cannot contain any updates"):
                list(run_user_cypher(store, f"RETURN {nested}"))
            if "Intruder" not in clause:
                with pytest.raises(InputError, match="Only Cypher that reads"):
                    select_where(store, "graphs/where", f"{nested} IS NULL", graph_key="none")
    assert web.requests == [] and cypher("MATCH (n:Intruder) RETURN n") == []


def test_those_forms_run_around_a_harmless_clause(store):
    for place, expression in enumerate(EXPRESSIONS):
        subquery = SUBQUERIES[place % len(SUBQUERIES)].replace("_", "UNWIND [1] AS harmless")
        assert len(list(run_user_cypher(store, f"RETURN {expression.replace('_', subquery)}"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        r"RETURN COLLECT { \u0043ALL db.labels() YIELD label RETURN label }",
        r"RETURN ['\u0027, COLLECT { CALL db.labels() YIELD label RETURN label }, \u0027']",
        r"RETURN ['\\', COLLECT { CALL db.labels() YIELD label RETURN label }, '\\']",
        "RETURN COLLECT { WITH 1 AS a WHERE a = 1CALL db.labels YIELD label RETURN label }",
        "RETURN COLLECT { CALL\u180edb.labels YIELD label RETURN label }",
        "WITH 1 AS `a``'` RETURN COLLECT { call db . labels yield label RETURN label } // '",
        "USE order MATCH (n) RETURN n",
        "use NEXT RETURN 1",
        "RETURN 1 AS a UNION ALL USE limit RETURN 1 AS a",
        "WITH 1 AS a CALL { WITH a USE in MATCH (n) RETURN n } RETURN n",
        "RETURN COLLECT { CALL next() YIELD a RETURN a }",
        "RETURN string.of.my.own()",
        "RETURN 1 /* CALL",
        "RETURN apoc . /**/ version ()",
        "RETURN plug.in$name()",
        "RETURN date.of.my.own()",
    ],
)
def test_spellings_do_not_hide_a_call(text):
    with pytest.raises(InputError):
        check_words(text)


@pytest.mark.parametrize(
    "text",
    [
        "OPTIONAL MATCH (call:Call)-[:CALL]->(:Show {use: 1}) WHERE call.load > 1.5e3 RETURN call AS load",
        "WITH 'CALL db.labels() \\' LOAD CSV' AS é CALL (é) { RETURN 1 AS `call me` } RETURN é // CALL x",
        "WITH {use: 1} AS a RETURN a.use AS use ORDER BY use DESC, a.use DESC LIMIT 1",
        "RETURN duration.inDays(date('2020-01-01'), date.truncate('year')), [1][..size([0x1F])], '\\u00e9'",
    ],
)
def test_ordinary_cypher_that_uses_the_same_words_runs(store, text):
    assert list(run_user_cypher(store, text))


def test_the_built_in_functions_of_later_servers_pass():
    check_words("RETURN string.join(['a'], ''), string.indexOf('a', 'b'), string.regexReplace('a', 'b', '')")
    with pytest.raises(InputError, match=r"string\.fetch is not one of"):
        check_words("RETURN string.fetch('a')")


@given(st.text("'\"`\\/*\n.(CALu01 "))
def test_any_text_is_passed_or_refused_and_cannot_hide_what_precedes_it(text):
    with suppress(InputError):
        check_words(text)
    with pytest.raises(InputError):
        check_words(f"CALL db.labels() {text}")


def test_the_private_server_itself_loads_no_file_or_url(cypher, web, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n")
    for url, reason in [((tmp_path / "rows.csv").as_uri(), "allow_csv_import"), (web.url, "blocked")]:
        with pytest.raises(DatabaseError, match=reason):
            cypher("LOAD CSV FROM $url AS row RETURN row", url=url)
    assert web.requests == []
