"""Patterns find the same sets of vertices as Neo4j does."""

import os
import random

import pytest

from subnom_db.engine.patterns.matcher import find_matches
from subnom_db.engine.patterns.parser import parse_pattern
from subnom_db.engine.patterns.printer import cypher_statement, literal, quoted
from tests.patterns.drawn import DrawnPattern, drawn_graph

GRAPHS = int(os.environ.get("SUBNOM_DRAWN_GRAPHS", 6))
PATTERNS_EACH = 15


@pytest.fixture
def transaction(store, empty):
    """Never committed. The database is emptied first, since a pattern with no labels would match anything."""
    empty()
    with store.session("WRITE") as session, session.begin_transaction() as open_one:
        open_one.run("MATCH (n) DETACH DELETE n").consume()
        yield open_one
        open_one.rollback()


def write(transaction, graph):
    def properties(columns, row):
        values = {name: column.item(row) for name, column in columns.items()}
        return {name: value for name, value in values.items() if value == value}

    vertices = [
        {
            "labels": graph.vertex_types.labels[code],
            "values": properties(graph.properties, row) | {"row": row},
        }
        for row, code in enumerate(graph.vertex_types.codes)
    ]
    edges = [
        [*map(int, ends), graph.edge_types.name(row), properties(graph.edge_properties, row)]
        for row, ends in enumerate(zip(graph.sources, graph.targets, strict=True))
    ]
    transaction.run(
        "UNWIND $vertices AS v CREATE (n:$(v.labels)) SET n = v.values WITH collect(n) AS nodes "
        "UNWIND $edges AS e WITH nodes[e[0]] AS a, nodes[e[1]] AS b, e "
        "CREATE (a)-[r:$(e[2])]->(b) SET r = e[3]",
        vertices=vertices,
        edges=edges,
    ).consume()


def ours(text, graph):
    matches = find_matches(parse_pattern(text), graph)
    sets = [frozenset(members.tolist()) for batch in matches for members in batch.member_lists()]
    assert matches.complete and len(sets) == len(set(sets))
    return set(sets)


def rows_of(nodes):
    return [node["row"] for node in nodes]


def collected(record):
    return [row for nodes in record.get("collected", ()) for row in rows_of(nodes)]


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_drawn_patterns_find_the_sets_of_neo4j(transaction, seed):
    rng = random.Random(seed)
    graph = drawn_graph(rng)
    write(transaction, graph)
    patterns = 0
    while patterns < PATTERNS_EACH:
        drawn = DrawnPattern(rng)
        statement = f"MATCH {drawn.text} RETURN *{drawn.collected}"
        found = ours(statement, graph)
        # Most drawn patterns do not occur, which says less.
        if not found and rng.random() < 0.85:
            continue
        patterns += 1
        # Every third goes to Neo4j as it is printed. For the others, the rule against reusing a vertex is
        # here.
        is_printed = patterns % 3 == 0
        expected = set()
        for record in transaction.run(
            cypher_statement(parse_pattern(statement)) if is_printed else statement
        ):
            rows = [row for name in drawn.paths for row in rows_of(record[name].nodes)]
            if is_printed or len(set(rows)) >= len(rows) - drawn.repeats:
                expected.add(frozenset(rows + collected(record)))
        assert found == expected, statement


@pytest.mark.parametrize(
    "text", ["') RETURN 1 //", "`]->() RETURN 1 //", "\\u0060) //", "\\u0027", "a\\", "é\n"]
)
def test_text_and_names_stay_text(transaction, text):
    transaction.run("CREATE (n:$($label)) SET n[$text] = $text", label="Kept", text=text).consume()
    pattern = parse_pattern(f"(n:Kept {{{quoted(text)}: {literal(text)}}})")
    (node,) = pattern.paths[0].parts
    assert node.properties.keys == (text,) and node.properties.values[0].value == text
    assert [dict(record["n"]) for record in transaction.run(cypher_statement(pattern))] == [{text: text}]
