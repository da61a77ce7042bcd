"""What the comparison with Neo4j cannot show: deliberate differences, long searches, and near misses."""

import random
import tracemalloc
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subnom_db
from subnom_db.engine.patterns import batches, distinct
from subnom_db.engine.patterns.matcher import find_matches
from subnom_db.engine.patterns.parser import parse_pattern
from subnom_db.model.errors import InputError, NotFoundError
from subnom_db.model.graph import Graph
from tests.patterns.drawn import DrawnPattern, drawn_graph
from tests.patterns.graphs import random_multigraph

RISING = "all(i IN range(1, size(r) - 1) WHERE r[i - 1].t < r[i].t)"


def sets(text, graph, **options):
    matches = find_matches(parse_pattern(text), graph, **options)
    found = [frozenset(members.tolist()) for batch in matches for members in batch.member_lists()]
    assert matches.complete and (options.get("every") or len(found) == len(set(found)))
    return set(found)


def of_networkx(graph):
    return Graph.from_adjacency(
        nx.to_scipy_sparse_array(graph, nodelist=sorted(graph)), directed=graph.is_directed()
    )


def timed(size, edges, seed=0):
    rng = np.random.default_rng(seed)
    graph = random_multigraph(rng, size, edges, True, [["A"]], "X")
    return replace(graph, edge_properties={"t": rng.random(edges) * 100}, time_name="t")


@settings(max_examples=40)
@given(st.integers(0, 2**32))
def test_the_shortcuts_lose_no_set(seed):
    """Symmetries, first edges and remembered states are all off when every match is listed."""
    rng = random.Random(seed)
    graph, text = (
        drawn_graph(rng, 8, 30),
        DrawnPattern(rng).text,
    )
    assert sets(text, graph) == sets(text, graph, every=True)


def test_a_pattern_with_arrows_needs_a_direction():
    graph = Graph.from_adjacency([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    assert len(sets("(a)--(b)--(c)", graph)) == 1
    for text in "(a)-->(b)-->(c)", "(a)--(b) WHERE NOT (b)-->()":
        with pytest.raises(InputError, match="read as undirected"):
            sets(text, graph)


def test_values_keep_their_types_and_clauses_may_share_an_edge():
    properties = {"n": np.array([7, 8]), "flag": np.array([True, False])}
    graph = replace(
        random_multigraph(np.random.default_rng(1), 2, 1, True, [["A"]], ["KNOWS"]), properties=properties
    )
    assert not sets("({n: '007'})", graph) and not sets("({flag: 1})", graph)
    assert (
        sets("({n: 7.0})", graph)
        == sets("({flag: true})", graph)
        == sets("({id: 0})", graph)
        == {frozenset([0])}
    )
    assert sets("(a)--(b) MATCH (a)-[:KNOWS]-(b)", graph) and not sets("(a)--(b), (a)-[:KNOWS]-(b)", graph)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(:AA)", "Did you mean A"),
        ("(a) WHERE NOT (a)-[:XX]->()", "Did you mean X"),
        ("(a) WHERE a.flags", "Did you mean flag"),
        ("()-[r]->() WHERE r.flag", "no edge property 'flag'"),
        ("()-[r*1..2]->() WHERE r.t > 1", "all\\(x IN r"),
        ("(a)-->(b) WHERE a.day - b.day > 3", "cannot subtract moments"),
        ("(a) WHERE a.s =~ '(?=a)'", "regular expression"),
        ("()-[r]->() WHERE duration.between(r.at, r.at) < duration('P1D')", "cannot order durations"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises((NotFoundError, InputError), match=said):
        sets(text, drawn_graph(random.Random(0)))


def test_a_graphs_times_meet_dates_and_durations():
    day = 86_400.0
    graph = replace(
        of_networkx(nx.path_graph(4, nx.DiGraph)),
        edge_properties={"t": np.array([0, 2, 40]) * day},
        time_name="t",
    )
    for condition, first in {
        "s.t <= r.t + duration('P2D')": [0],
        "s.t > r.t + duration({months: 1})": [1],
        "r.t >= date('1970-01-03')": [1],
        "r.t < datetime('1970-01-01T02:00+01:00')": [0],
        "s.t.month = 2 AND date(r.t) = date('1970-01-03')": [1],
        "duration.inDays(r.t, s.t).days = 2": [0],
        "s.t < datetime()": [0, 1],
    }.items():
        assert sorted(map(min, sets(f"()-[r]->()-[s]->() WHERE {condition}", graph))) == first, condition


def test_a_sum_speaks_of_the_parallel_edges_that_fit():
    graph = random_multigraph(np.random.default_rng(2), 5, 60, True, [["A"]], "XY")
    graph = replace(graph, weights=np.random.default_rng(2).integers(1, 9, 60).astype(float))
    rows = list(zip(graph.sources, graph.targets, graph.weights, graph.edge_types.having("X"), strict=True))
    for text, counted, least in [
        ("(a)-[r]->(b) WHERE sum(r.weight) >= 18", lambda a, b, s, t, w, x: w * ((s, t) == (a, b)), 18),
        (
            "(a)-[r:X]-(b) WHERE sum(r.weight) >= 12",
            lambda a, b, s, t, w, x: w * (x and {s, t} == {a, b}),
            12,
        ),
        (
            "(a)-[r WHERE r.weight > 4 AND count(r) >= 2]->(b)",
            lambda a, b, s, t, w, x: w > 4 and (s, t) == (a, b),
            2,
        ),
    ]:
        expected = {
            frozenset((a, b))
            for a in range(5)
            for b in range(5)
            if a != b and sum(counted(a, b, *row) for row in rows) >= least
        }
        assert sets(text, graph) == expected and 0 < len(expected) < 10


@pytest.mark.parametrize("directed", [False, True])
def test_induced_agrees_with_networkx(directed):
    graph, example = (
        nx.gnp_random_graph(14, 0.3, seed=3, directed=directed),
        nx.path_graph(4, nx.DiGraph if directed else nx.Graph),
    )
    matcher = (nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher)(graph, example)
    expected = set(map(frozenset, matcher.subgraph_isomorphisms_iter()))
    assert sets(f"()-[*3]-{'>' * directed}()", of_networkx(graph), induced=True) == expected != set()


def test_one_shortest_path_is_as_long_as_networkx_says():
    graph = nx.gnp_random_graph(40, 0.06, seed=4, directed=True)
    expected = {
        (a, b): length for a, found in nx.shortest_path_length(graph) for b, length in found.items() if length
    }
    for text in "shortestPath((a)-[*]->(b))", "ANY SHORTEST (a)-->+(b) WHERE a.id <> b.id OR NOT (a)--(b)":
        batches = list(find_matches(parse_pattern(text), of_networkx(graph), every=True))
        assert sorted(
            ((*row[:2],), len(row) - 1) for batch in batches for row in batch.vertices.tolist()
        ) == sorted(expected.items())


def test_a_shortest_path_keeps_a_condition_on_both_ends():
    path = of_networkx(nx.path_graph(4, nx.DiGraph))
    assert sets("shortestPath((a)-[*]->(b)) WHERE toInteger(a.id) + 2 = toInteger(b.id)", path) == {
        frozenset([0, 1, 2]),
        frozenset([1, 2, 3]),
    }


def test_the_second_shortest_path_is_found_without_walking_the_whole_graph():
    grid = of_networkx(nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12)))
    assert sorted(map(len, sets("SHORTEST 2 ({id: '0'})--+({id: '1'})", grid))) == [2, 4]


def test_an_unbounded_path_ends_where_its_conditions_do():
    graph = timed(60, 200)
    assert (
        sets(f"(a)-[r*]->(a) WHERE {RISING}", graph)
        == sets(f"(a)-[r*1..15]->(a) WHERE {RISING}", graph)
        != set()
    )
    assert sets("p = ({id: '0'})-[*]->() WHERE length(p) < 4", graph) == sets("({id: '0'})-[*..3]->()", graph)
    assert len(sets("()-[*]->()", of_networkx(nx.path_graph(30, nx.DiGraph)))) == 30 * 29 // 2


def test_reachability_in_a_condition_does_not_list_paths():
    graph = nx.gnp_random_graph(300, 0.008, seed=5, directed=True)
    reached = {frozenset([each]) for each in nx.descendants(graph, 1) | {1}}
    assert (
        len(reached) > 200
        and sets("(b) WHERE EXISTS { ({id: '1'})-[*]->(b) }", of_networkx(graph)) == reached
    )
    bridges = {frozenset(edge) for edge in graph.edges if not nx.has_path(graph, *edge[::-1])}
    assert sets("(a)-->(b) WHERE NOT (b)-[*]->(a)", of_networkx(graph)) == bridges != set()


@pytest.mark.parametrize("text", ["(a)-[*]->(b)", "(a) WHERE COUNT { (a)-[*]->() } % 2 = 0"])
def test_a_search_that_would_not_end_is_cut_off(text):
    matches = find_matches(parse_pattern(text), timed(50, 600), steps=3_000_000)
    matches.count()
    assert matches.gave_up and not matches.complete


def test_a_window_keeps_a_hub_cheap():
    """20,000 payments into one account and as many out of it would be 400 million pairs."""
    size = 20_000
    spokes, hub = np.arange(1, 2 * size + 1), np.zeros(size, dtype=int)
    graph = Graph(
        np.arange(2 * size + 1).astype(str).astype(object),
        np.r_[spokes[:size], hub],
        np.r_[hub, spokes[size:]],
        np.ones(2 * size),
        True,
        edge_properties={"t": np.r_[:size, :size]},
    )
    for condition in "r.t < s.t <= r.t + 2", "s.t - r.t > 0 AND abs(s.t - r.t) < 3":
        matches = find_matches(parse_pattern(f"()-[r]->()-[s]->() WHERE {condition}"), graph, steps=3_000_000)
        assert matches.count() == 2 * size - 3 and matches.complete


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "EXACT_BATCH_CELLS", 2**12)
    monkeypatch.setattr(distinct, "SETS_IN_MEMORY", 2**10 - 1)


def test_sets_beyond_memory_are_still_listed_once(small_batches):
    assert len(sets("()--()--()--()", of_networkx(nx.complete_graph(20)))) == 4_845


def test_memory_does_not_grow_with_the_list(monkeypatch):
    monkeypatch.setenv("SUBNOM_CORES", "1")
    monkeypatch.setattr(batches, "EXACT_BATCH_CELLS", 2**16)
    monkeypatch.setattr(distinct, "SETS_IN_MEMORY", 2**15 - 1)
    peaks = []
    for leaves in 400, 1_000:
        matches = find_matches(parse_pattern("()--()--()"), of_networkx(nx.star_graph(leaves)))
        tracemalloc.start()
        assert matches.count() == leaves * (leaves - 1) // 2
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_cores_and_a_cluster_give_the_same_list_in_the_same_order(small_batches, monkeypatch):
    distributed = pytest.importorskip("distributed")
    pattern = parse_pattern(f"(a)-[r*3]->(b) WHERE {RISING} AND NOT (b)-->(a)")

    def listed():
        return np.vstack([batch.vertices for batch in find_matches(pattern, timed(100, 700))]).tolist()

    monkeypatch.setenv("SUBNOM_CORES", "1")
    alone = listed()
    monkeypatch.setenv("SUBNOM_CORES", "2")
    assert listed() == alone and len(alone) > 3_000
    with (
        distributed.LocalCluster(
            n_workers=2, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
        ) as cluster,
        subnom_db.use_scheduler(cluster.scheduler_address),
    ):
        assert listed() == alone


def test_conditions_hold_for_near_misses():
    graph = timed(60, 150, seed=6)
    found = subnom_db.nominate(
        graph, pattern="(a)-[r]->(b)-[s]->(c)-->(d)-->(a), (a)-->(c) WHERE 50 < r.t < s.t"
    )
    times = {}
    for source, target, time in zip(
        graph.ids[graph.sources], graph.ids[graph.targets], graph.times, strict=True
    ):
        times.setdefault((source, target), []).append(time)
    assert sum(not row.exact for row in found) > 3
    for a, b, c in ([row.mapping[name] for name in "abc"] for row in found):
        assert any(50 < first < second for first in times[a, b] for second in times[b, c])
    with pytest.raises(NotFoundError, match="Did you mean A"):
        subnom_db.nominate(graph, pattern="(:AA)-->()")


def test_the_antennal_lobes_motif_has_its_published_counts(data):
    folder = data / "connectomes/antennal_lobe"
    graph = subnom_db.read_graph(
        folder / "connections.csv.zst", nodes=folder / "classification.csv", vertex_type="class"
    ).graph
    for first, second, count in (40, 100, 65), (20, 50, 5_266), (5, 5, 2_538_440):
        legs = [
            f"(o:ORN)-[o{v} WHERE sum(o{v}.weight) >= {first}]->({v}:LN)"
            f"-[{v}p WHERE sum({v}p.weight) >= {second}]->(p:uPN)"
            for v in "ab"
        ]
        assert find_matches(parse_pattern(", ".join(legs)), graph).count() == count
