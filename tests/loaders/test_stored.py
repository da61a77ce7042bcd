"""Loading, snapshots, py2neo and export, against Neo4j."""

import csv
from datetime import date

import networkx as nx
import openpyxl
import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.catalog.export import export
from subnom_db.api.jobs.clean import clean
from subnom_db.api.loading.files import load_graph, read_graph
from subnom_db.api.loading.partition import partition
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.loading.snapshot import load_cypher
from subnom_db.api.query.nominate import nominate
from subnom_db.api.review.tables import import_verdicts
from subnom_db.api.review.verdicts import verdict, verdicts
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.interop.convert import as_graph
from subnom_db.interop.outgoing import to_py2neo
from subnom_db.model.errors import InputError, NotFoundError
from tests.loaders.graph_checks import column, edges


def run(store, text):
    with store.session("WRITE") as session:
        return session.run(text).values()


@pytest.fixture
def people(store, name):
    """The user's own data, under a label of its own."""
    label = name.title()
    run(
        store,
        f"""CREATE (a:{label} {{name: 'ann', team: 'x', born: date('1990-01-02'), tags: ['p']}}),
        (b:{label} {{name: 'bo', team: 'x', code: 720575940621039145}}),
        (c:{label} {{name: 'cy', team: 'y'}}), (:{label} {{name: 'di', team: 'y'}}),
        (a)-[:KNOWS {{weight: 2}}]->(b), (b)-[:KNOWS {{weight: 3}}]->(a), (b)-[:PAYS]->(c)""",
    )
    yield label
    run(store, f"MATCH (n:{label}) DETACH DELETE n")


ARCS = [("ann", "bo", 2), ("bo", "ann", 3), ("bo", "cy", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (:L)-[r]-() RETURN r",
        "MATCH p = (:L)-->() RETURN collect(p)",
        "MATCH (a:L)-[r]->(b) RETURN a, b, coalesce(r.weight, 1) AS weight",
        "MATCH (a:L)-[r]->(b) RETURN a.name AS source, b.name AS target, coalesce(r.weight, 1) AS weight",
    ],
)
def test_a_snapshot_by_cypher(store, name, people, text):
    load_cypher(
        store, name, text.replace(":L", f":{people}"), nodes=f"MATCH (n:{people}) RETURN n", levels=["team"]
    )
    assert edges(catalog.graph(store, name)) == ARCS
    blocks = catalog.blocks(store, name, members=True)
    assert [set(block.members) for block in blocks] == [{"ann", "bo"}, {"cy", "di"}]


def test_nominations_lead_back_to_the_users_nodes_which_stay_unchanged(store, name, people, subnom):
    mine = f"MATCH (n:{people}) RETURN labels(n), properties(n), COUNT {{ (n)--() }} ORDER BY n.name"
    before = run(store, mine)
    subnom("load", "cypher", name, "--label", people, "--levels", "team")
    graph = catalog.graph(store, name)
    assert edges(graph) == ARCS
    assert (column(graph, "code")["bo"], column(graph, "born")["ann"]) == (
        720575940621039145,
        date(1990, 1, 2),
    )
    element_ids = [
        column(graph, "element_id")[vertex] for vertex in nominate(store, f"{name}:x", name)[0].members
    ]
    traced = f"MATCH (mine) WHERE elementId(mine) IN {element_ids} RETURN mine.name ORDER BY mine.name"
    assert run(store, traced) == [["cy"], ["di"]]
    dropping.drop(store, name)
    assert run(store, mine) == before


def test_a_snapshot_refuses_writes_and_unknown_names(store, name, people):
    for arguments, message in [
        ({"edges": f"MATCH (n:{people}) DETACH DELETE n"}, "no writes"),
        ({"edges": f"MATCH (n:{people} {{name: 'nobody'}}) RETURN n"}, "no rows"),
        ({"labels": [people], "types": ["knows"]}, "'knows'"),
        ({"labels": [people], "id": "team"}, "repeated or missing"),
    ]:
        with pytest.raises(InputError, match=message):
            load_cypher(store, name, **arguments)
    assert run(store, f"MATCH (n:{people}) RETURN count(n)") == [[4]]


@pytest.fixture(scope="module")
def brain(store):
    save_graph(store, "exported", *mirrored_brain(regions=3), replace=True, discard_verdicts=True)
    return "exported"


def test_py2neo_subgraphs_as_examples_and_results(store, name, brain):
    py2neo = pytest.importorskip("py2neo")
    server = py2neo.Graph(store.endpoint.uri, auth=(store.endpoint.username, store.endpoint.password))
    try:
        example = server.run(
            "MATCH (:SubnomBlock {address: $address})<-[:SUBNOM_IN]-(v) RETURN v",
            address=f"{brain}:left/region_02",
        ).to_subgraph()
        best = nominate(store, example, f"{brain}:right").nominations[0]
        assert best.block == f"{brain}:right/region_02"
        block = catalog.graph(store, best.block)
        server.create(to_py2neo(block, label=name))
        created = server.run(f"MATCH (a:{name}) OPTIONAL MATCH (a)-[r]->(b) RETURN a, r, b").to_subgraph()
        assert edges(as_graph(created, directed=False)) == edges(block)
    finally:
        server.run(f"MATCH (n:{name}) DETACH DELETE n")
        server.service.connector.close()


def test_a_region_is_nominated_across_a_folder_of_scans(store, name, brain, subnom, tmp_path):
    for subject in ("a", "b", "c"):
        export(store, brain, tmp_path / f"{subject}_edges.csv")
    assert "3 scans" in subnom("load", "connectome", name, tmp_path).stderr
    found = nominate(store, f"{name}:a/left/region_02", name, level=3).nominations
    assert {row.block for row in found[:2]} == {f"{name}:{subject}/left/region_02" for subject in "bc"}


def test_a_block_exports_with_its_estimated_levels(store, name, subnom, tmp_path):
    load_graph(store, name, nx.barbell_graph(6, 0))
    partition(store, name, "found", "leiden")
    subnom("export", f"{name}@found", path := tmp_path / "g.graphml")
    assert "--replace" in subnom("export", name, path, expect=1).stderr
    (level,) = read_graph(path).graph.properties
    assert sorted(map(len, read_graph(path, levels=[level]).hierarchy.blocks.values())) == [6, 6, 12]
    block = catalog.blocks(store, f"{name}@found")[0].block
    assert read_graph(*export(store, block, tmp_path / "b.xlsx")).graph.n_edges == 15
    with pytest.raises(NotFoundError, match=name):
        export(store, name + "x", tmp_path / "x.csv")


def test_a_query_exports_with_its_verdicts(store, brain, tmp_path):
    result = nominate(store, f"{brain}:left/region_01", f"{brain}:right")
    vertex = catalog.graph(store, result.nominations[0].block).ids[0]
    verdict(store, result.id, vertex, "yes", reviewer="r", note="=HYPERLINK(1)")

    ranking, log, _, _ = (
        list(csv.DictReader(p.read_text().splitlines())) for p in export(store, result.id, tmp_path / "q.csv")
    )
    assert [row["block"] for row in ranking] == [
        row.block for row in catalog.show(store, result.id).nominations
    ]
    assert [(row["vertex"], row["answer"], row["note"]) for row in log] == [(vertex, "yes", "'=HYPERLINK(1)")]

    book = openpyxl.load_workbook(*export(store, result.id, tmp_path / "q.xlsx"))
    assert book.sheetnames == ["nominations", "verdicts", "relationships", "members"]
    assert [cell.data_type for cell in book["verdicts"][2] if cell.value == "=HYPERLINK(1)"] == ["s"]

    graph = nx.read_gexf(*export(store, result.id, tmp_path / "q.gexf", top=1))
    assert (graph.nodes[vertex]["rank"], graph.nodes[vertex]["verdict"]) == (1, "yes")
    assert {role for _, role in graph.nodes(data="role")} == {"example", "nominated"}

    by_vertex = nominate(store, f"{brain}:left/region_01", f"{brain}:right", vertices=True, top=3)
    graph = nx.read_graphml(*export(store, by_vertex.id, tmp_path / "v.graphml"))
    assert [graph.nodes[row.vertex]["rank"] for row in by_vertex.nominations] == [1, 2, 3]
    assert (
        len(
            export(store, by_vertex.id, tmp_path / "v.xlsx") + export(store, by_vertex.id, tmp_path / "v.csv")
        )
        == 3
    )


def test_a_query_across_graphs_exports_as_one_graph(store, name, brain, tmp_path):
    save_graph(store, name, *mirrored_brain(regions=2))
    result = nominate(store, f"{brain}:left/region_01", [f"{brain}:right", f"{name}:right"])
    graph = nx.read_graphml(*export(store, result, tmp_path / "q.graphml"))
    assert all(graph.nodes[f"{row.graph}:{row.members[0]}"]["rank"] == row.rank for row in result)


def test_a_graph_exports_without_its_outliers(store, name, tmp_path):
    graph = nx.planted_partition_graph(2, 40, 0.4, 0.02, seed=0)
    graph.add_edges_from((hub, other) for hub in (80, 81) for other in range(80))
    load_graph(store, name, graph)
    outliers = clean(store, name).outliers
    kept = read_graph(export(store, name, tmp_path / "g.csv", without_outliers="latest")).graph
    assert "80" in outliers and set(kept.ids) == set(map(str, graph)) - set(outliers)


def test_row_numbers_in_a_table_of_verdicts_are_not_vertices(store, brain, tmp_path):
    result = nominate(store, f"{brain}:left/region_01", f"{brain}:right")
    (path := tmp_path / "v.csv").write_text(
        f"id,block,answer\n1,{result[0].block},no\n2,{result[1].block},yes\n"
    )
    import_verdicts(store, result.id, path, reviewer="r")
    assert [(row.vertex, row.block) for row in verdicts(store, result.id)] == [
        (None, row.block) for row in result[:2]
    ]
    with pytest.raises(InputError, match="Call that column vertex"):
        import_verdicts(store, result.id, [{"id": 17, "block": result[0].block, "answer": "no"}])
