"""Rules through the database: the command, the user's own nodes, export, write-back and standing queries."""

from datetime import UTC, datetime

import polars as pl
import pytest

from benchmarks import rule_cases
from benchmarks.rules_speed import write
from subnom_db.api.catalog.export import export
from subnom_db.api.jobs.runner import add_job, run_jobs
from subnom_db.api.loading.files import load_graph, read_graph
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.loading.snapshot import load_cypher
from subnom_db.api.own.write_back import take_back, write_back
from subnom_db.api.query.examples import cypher_examples, gather_examples
from subnom_db.api.query.explain import explain_query
from subnom_db.api.query.nominate import nominate
from subnom_db.api.query.recording import show
from subnom_db.api.query.rules import rules
from subnom_db.api.review.verdicts import next_question, verdict
from subnom_db.engine.simulate.bank import known_case, labelled_bank
from subnom_db.model.errors import InputError
from subnom_db.store.user_cypher import nodes_in


@pytest.fixture(scope="module")
def labelled():
    return rule_cases.planted(rule_cases.payments(5, 1_500, 300), 5, 4, ("cycle", "fan_in", "scatter_gather"))


def test_the_command_takes_a_file_of_edges_and_prints_a_rule_that_runs(subnom, name, labelled, tmp_path):
    example = labelled.examples("cycle")[1]
    write(labelled.graph, tmp_path / "all.csv")
    write(example.graph, tmp_path / "case.csv")
    subnom("load", "graph", name, tmp_path / "all.csv", "--directed")
    rows = subnom.json("nominate", tmp_path / "case.csv", "--in", name, "--members", "--top", 5)
    assert set(example.ids) not in [set(row["members"]) for row in rows]
    assert all(len(row["edges"]) == row["size"] for row in rows[:3])
    first = subnom.json("rule", rows[0]["query"])[0]
    assert first["words"].startswith("a ring of 3 to") and first["weight"] > 0.3 and first["matches"] >= 3
    assert subnom("rule", rows[0]["query"], first["rule"]).stdout.strip() == first["pattern"]
    assert first["words"][:20] in subnom("rule", rows[0]["query"]).stdout
    run = subnom.json("nominate", "--pattern", first["pattern"], "--in", name, "--exact", "--members")
    fitting = [frozenset(row["members"]) for row in rows if row["rule"] == first["rule"]]
    assert fitting and set(fitting) <= {frozenset(row["members"]) for row in run}
    fixed = subnom.json("nominate", tmp_path / "case.csv", "--in", name, "--fix", example.ids[0], "--members")
    assert all(example.ids[0] in row["members"] for row in fixed)


def test_a_stored_query_keeps_its_rules_and_edges(store, name, tmp_path):
    bank = labelled_bank()
    save_graph(store, name, bank.graph)
    picked = gather_examples(store, name, edges=bank.rings["known"][0].edges.tolist())
    result = nominate(store, picked, name, top=6)
    stored = show(store, result.id)
    assert stored.query.rules == result.query.rules and list(stored) == list(result)
    assert [row.edges for row in stored] == [row.edges for row in nominate(store, known_case(), name, top=6)]
    assert [row.subgraph.graph.n_edges for row in stored] == [row.size for row in stored]
    assert sum(rule.weight for rule in rules(store, result.id)) == pytest.approx(1)
    assert explain_query(store, result.id, 1).differences == stored[0].differences
    export(store, result.id, tmp_path / "found.graphml", top=6)
    assert read_graph(tmp_path / "found.graphml").graph.n_edges == 5 + sum(row.size for row in stored)
    with pytest.raises(InputError, match="has no rules"):
        rules(store, nominate(store, known_case(), name, exact=True).id)


def test_a_case_sought_in_two_graphs_keeps_the_rules_of_each(subnom, store, name, labelled):
    names = [name, name + "b"]
    other = rule_cases.planted(rule_cases.payments(6, 1_500, 300), 6, 4, ("cycle",))
    for each, graph in zip(names, (labelled.graph, other.graph), strict=True):
        save_graph(store, each, graph)
    example = gather_examples(store, name, edges=labelled.examples("cycle")[1].edges.tolist())

    def ruled(result):
        return {
            (row.graph, frozenset(row.members), result.query.rules[row.rule - 1].pattern)
            for row in result
            if row.rule
        }

    both = nominate(store, example, names, top=6)
    assert {graph for graph, *_ in ruled(both)} == set(names) and not both.query.notes
    assert ruled(both) <= {each for one in names for each in ruled(nominate(store, example, one, top=6))}
    assert explain_query(store, both.id, 1).rule == both.query.rules[both[0].rule - 1].words
    assert both[0].block in subnom("show", both.id).stdout
    verdict(store, both.id, next_question(store, both.id).target, "yes")
    assert sum(rule.weight for rule in rules(store, both.id)) == pytest.approx(1)


@pytest.mark.parametrize("transaction_nodes", [False, True])
def test_a_rule_for_your_own_nodes_runs_in_neo4j(store, name, labelled, transaction_nodes):
    graph, account, step = labelled.graph, f"A{name}", f"T{name}"
    payments = [
        {
            "n": n,
            "a": graph.ids[a],
            "b": graph.ids[b],
            "amount": amount,
            "at": datetime.fromtimestamp(time, UTC),
        }
        for n, (a, b, amount, time) in enumerate(
            zip(graph.sources, graph.targets, graph.weights, graph.times, strict=True)
        )
    ]

    def hop(values):
        return f"-[:SENT]->(r:{step} {values})-[:TO]->" if transaction_nodes else f"-[r:{step} {values}]->"

    with store.session("WRITE") as session:
        session.run(f"UNWIND $ids AS id CREATE (:{account} {{id: id}})", ids=graph.ids.tolist()).consume()
        made = hop("{id: 't' + p.n, amount: p.amount, time: p.at}")
        session.run(
            f"MATCH (v:{account}) WITH collect(v) AS all UNWIND $payments AS p WITH p, "
            "[v IN all WHERE v.id = p.a][0] AS a, [v IN all WHERE v.id = p.b][0] AS b "
            f"CREATE (a){made}(b)",
            payments=payments,
        ).consume()
    load_cypher(store, name, labels=[account, *[step] * transaction_nodes])
    for typology in labelled.cases:
        own = [f"t{edge}" for edge in labelled.examples(typology)[1].edges]
        case = cypher_examples(
            store, f"MATCH p = (:{account}){hop('')}() WHERE r.id IN {own} RETURN p", scope=name
        )
        result = nominate(store, case, name, top=4)
        assert result.pull_example(case[0]).graph.n_edges == len(own) * (1 + transaction_nodes)
        best = rules(store, result.id)[result[0].rule - 1]
        assert "duration(" in best.pattern
        with store.session() as session:
            returned = {
                frozenset(node["id"] for node in nodes_in(list(row))) for row in session.run(best.pattern)
            }
        fitting = [
            row.subgraph.graph.properties.get("id", row.members) for row in result if row.rule == best.rule
        ]
        assert set(map(frozenset, fitting)) <= returned
    write_back(store, result.id, name, top=1)
    with store.session() as session:
        written = session.run(
            f"MATCH (v) WHERE v.{name}_rule = $rule RETURN size(v.{name}_next) AS n", rule=best.rule
        )
        assert sum(filter(None, written.value("n"))) == len(result[0].edges)
    take_back(store, name)


def test_a_standing_query_reports_a_new_ring_with_its_rule_and_edges(store, name, tmp_path):
    bank, path = labelled_bank(), tmp_path / "payments.csv"
    graph, late = bank.graph, bank.rings["laundering"][4]
    paid = graph.edge_types.having("PAID")
    table = pl.DataFrame(
        {
            "source": list(graph.ids[graph.sources]),
            "target": list(graph.ids[graph.targets]),
            "amount": graph.weights,
            "step": graph.times,
        }
    )
    table.filter(paid & ~pl.Series(range(graph.n_edges)).is_in(late.edges.tolist()).to_numpy()).write_csv(
        path
    )
    load_graph(store, name, path, directed=True)
    add_job(
        store, name, cron="0 0 1 1 *", query=nominate(store, set(known_case().ids), name).id, refresh=True
    )
    table.filter(paid).write_csv(path)
    (outcome,) = run_jobs(store, [name], even_if_early=True)
    (match,) = outcome.matches
    assert set(match["members"]) == set(late.ids) and match["rule"] == 1 and len(match["edges"]) == 8
