"""Every feature through the command line, Python and HTTP, at three sizes."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import igraph
import networkx
import scipy.optimize
from sklearn.cluster import spectral_clustering

from subnom_db import connect, to_networkx
from subnom_db.engine.reddit.invent import RENAMED, write_invented_dumps

from .generated import write_blocks_graph
from .harness import DATA, SUBNOM, Table, command_cost, scratch_home, seconds, service
from .service_load import client

SCALES = (1, 10, 100)
BLOCKS, BLOCK_SIZE = 10, 50
TRIANGLE = "(a)--(b)--(c)--(a)"


@dataclass
class Feature:
    name: str
    command: Sequence[object]
    python: Callable[[], object]
    http: tuple[str, str, dict] | None
    baseline_name: str
    baseline: Callable[[], object]


def graph_features(db, folder, scale):
    """Later features work on what earlier ones stored."""
    g = f"g{scale}"
    edges, nodes = write_blocks_graph(folder, BLOCKS * scale, BLOCK_SIZE)
    yield Feature(
        "load graph",
        ["load", "graph", g, edges, "--nodes", nodes, "--levels", "side,block"],
        lambda: db.load_graph(f"{g}-again", edges, nodes=nodes, levels=["side", "block"]),
        None,
        "networkx reads the edges, and stores nothing",
        lambda: networkx.read_weighted_edgelist(edges, comments="source", delimiter=","),
    )
    graph, example, scope = db.graph(g), f"{g}:a/0", f"{g}:b"
    peer = igraph.Graph(n=graph.n_vertices, edges=list(zip(graph.sources, graph.targets, strict=True)))

    def pull_edges():
        with db.session(fetch_size=-1) as session:
            rows = "MATCH (a:SubnomVertex {graph: $g})-[e:EDGE]->(b) RETURN a.id, b.id, e.weight"
            return session.run(rows, g=g).values()

    def bare_write():
        with db.session("WRITE") as session:
            session.execute_write(lambda transaction: transaction.run("CREATE (:Bare)").consume())

    yield Feature(
        "partition",
        ["partition", g, "--name", "one"],
        lambda: db.partition(g, "two"),
        None,
        "pull the edges by Cypher, then igraph's Leiden",
        lambda: (pull_edges(), peer.community_leiden("modularity")),
    )
    for flag in ("", "vertices", "grow"):
        chosen = {flag: True} if flag else {}
        yield Feature(
            f"nominate --{flag}".strip(" -"),
            ["nominate", example, "--in", scope, *(f"--{name}" for name in chosen)],
            lambda chosen=chosen: db.nominate(example, scope, **chosen),
            ("POST", "/api/queries", {"examples": [example], "scope": scope, **chosen}),
            "pull the edges by Cypher, and compare nothing",
            pull_edges,
        )
    few = db.graph(example).ids[:5].tolist()
    (folder / "few.txt").write_text("\n".join(few))
    yield Feature(
        "expand",
        ["expand", "--vertex-ids", folder / "few.txt", "--in", g],
        lambda: db.expand(few, g),
        ("POST", "/api/queries/expand", {"vertex_ids": few, "scope": g}),
        "pull the edges by Cypher, then igraph's personalised PageRank",
        lambda: (pull_edges(), peer.personalized_pagerank(reset_vertices=graph.positions(few).tolist())),
    )
    yield Feature(
        "align",
        ["align", f"{g}:a", scope],
        lambda: db.align(f"{g}:a", scope),
        ("POST", "/api/queries/align", {"first": f"{g}:a", "second": scope}),
        "pull the edges by Cypher, and compare nothing",
        pull_edges,
    )

    def match_triangles():
        with db.session() as session:
            triangle = "MATCH (a:SubnomVertex {graph: $g})-[:EDGE]-(b)-[:EDGE]-(c)-[:EDGE]-(a) "
            return session.run(
                triangle + "WHERE a.id < b.id < c.id RETURN a.id, b.id, c.id LIMIT 100", g=g
            ).values()

    yield Feature(
        "nominate --exact",
        ["nominate", "--pattern", TRIANGLE, "--in", g, "--exact"],
        lambda: db.nominate(TRIANGLE, g, exact=True),
        ("POST", "/api/queries", {"pattern": TRIANGLE, "scope": g, "exact": True}),
        "the same 100 triangles by Cypher, which stores nothing",
        match_triangles,
    )
    result = db.nominate(example, scope)
    query, best = result.id, result.nominations[0].block
    pair = [db.graph(block).adjacency.toarray() for block in (example, best)]
    smaller = min(map(len, pair))
    yield Feature(
        "explain",
        ["explain", query],
        lambda: db.explain(query),
        ("GET", f"/api/queries/{query}/explanation", {}),
        "pull the edges by Cypher, then scipy's `quadratic_assignment` on the pair",
        lambda: (pull_edges(), scipy.optimize.quadratic_assignment(*(a[:smaller, :smaller] for a in pair))),
    )
    yield Feature(
        "show",
        ["show", query],
        lambda: db.show(query),
        ("GET", f"/api/queries/{query}/nominations", {}),
        "a bare write transaction",
        bare_write,
    )
    yield Feature(
        "verdict",
        ["verdict", query, best, "unsure"],
        lambda: db.verdict(query, best, "no"),
        ("POST", f"/api/queries/{query}/verdicts", {"block": best, "answer": "yes"}),
        "a bare write transaction",
        bare_write,
    )
    yield Feature(
        "clean",
        ["clean", g, "--communities", 10],
        lambda: db.clean(g, communities=10),
        ("POST", "/api/cleanings", {"address": g, "communities": 10}),
        "pull the edges by Cypher, then one spectral clustering",
        lambda: (pull_edges(), spectral_clustering(graph.adjacency, n_clusters=10, eigen_solver="lobpcg")),
    )
    held = to_networkx(graph)
    yield Feature(
        "export",
        ["export", g, folder / f"{g}-one.graphml"],
        lambda: db.export(g, folder / f"{g}-two.graphml"),
        None,
        "networkx writes GraphML from memory",
        lambda: networkx.write_graphml(held, folder / "peer.graphml"),
    )


def reddit_features(db, folder, scale):
    """The last two months of the made-up dumps, in `scale` copies with their own subreddits and accounts."""
    r, files = f"r{scale}", []
    for path in write_invented_dumps(folder / "invented")[-4:]:
        text = path.read_text()
        files.append(folder / f"{path.stem}-{scale}.jsonl")
        with files[-1].open("w") as file:
            for copy in range(scale):
                file.write(re.sub(r'("(?:subreddit|author)": ?")', rf"\g<1>c{copy}_", text))

    def parse():
        for path in files:
            with path.open() as lines:
                for line in lines:
                    json.loads(line)

    baseline, name = ("a `json.loads` loop over the dumps", parse), f"c0_{RENAMED}"
    yield Feature(
        "load reddit",
        ["load", "reddit", r, *files, "--period", "month", "--packed"],
        lambda: db.load_reddit(f"{r}-again", files, period="month", native=False),
        None,
        *baseline,
    )
    track = ("GET", "/api/track", {"graph": r, "subreddit": name})
    yield Feature("track", ["track", r, name], lambda: db.track(r, name), track, *baseline)


def over_http(http, method, path, fields):
    request = (
        {"json": fields, "params": {"wait": 60}} if method == "POST" else {"params": fields | {"wait": 60}}
    )
    answer = http.request(method, path, **request).raise_for_status()
    if answer.status_code == 202:
        raise RuntimeError(f"{path} was still running after a minute.")


def start_up_table(db):
    scans = DATA / "connectomes" / "bnu1"
    db.load_connectome("bnu", scans / "subjA_scan1_edges.csv", nodes=scans / "subjA_scan1_nodes.csv")
    example = "bnu:left/precuneus_cortex"
    result = db.nominate(example, "bnu:right")

    def best(*command):
        return min(command_cost(*command)[0] for _ in range(7))

    light, heavy = "import click", "import neo4j, numpy, scipy.sparse"
    # With pandas hidden, as where only the core is installed; the driver would import it.
    hidden = "import sys; sys.modules['pandas'] = None; "
    floor = {light: best(sys.executable, "-c", light), heavy: best(sys.executable, "-c", hidden + heavy)}
    cases = [
        (["--help"], light),
        (["show", result.id], heavy),
        (["verdict", result.id, result.nominations[0].block, "yes"], heavy),
        (["nominate", example, "--in", "bnu:right"], heavy),
    ]
    rows = []
    for command, baseline in cases:
        taken = best(SUBNOM, *command)
        rows.append(
            [f"`subnom {command[0]}`", taken, f"`{baseline}`", floor[baseline], taken / floor[baseline]]
        )
    return Table(
        "Start-up",
        "Whole commands on a BNU1 scan with the server up, beside `python -c` without pandas. The best of 7.",
        ["Command", "Seconds", "Baseline", "Seconds", "Ratio"],
        rows,
    )


def run():
    rows, baselines = [], {}
    with (
        scratch_home() as home,
        connect() as db,
        service() as url,
        client(url, db.add_token("timer")) as http,
    ):
        # The first pass compiles and imports what the rest need, and is not reported.
        for scale in (2, *SCALES):
            for features in (graph_features, reddit_features):
                for feature in features(db, home, scale):
                    wall, peak = command_cost(SUBNOM, *feature.command)
                    times = [
                        wall,
                        seconds(feature.python),
                        seconds(lambda f=feature: over_http(http, *f.http)) if feature.http else "",
                        seconds(feature.baseline),
                    ]
                    baselines[feature.name] = feature.baseline_name
                    if scale in SCALES:
                        rows.append([feature.name, scale, *times, round(peak)])
        if DATA.is_dir():
            yield start_up_table(db)
    yield Table(
        "Features",
        "Seconds for one run with defaults, storing the result included. Size 1 is 500 vertices and 5,000 "
        "edges in 10 blocks, or 12,000 dump lines. Memory is the command's peak. Loading, "
        "partitioning and export are not timed over HTTP. Each area's own page compares it with its "
        "best peer. A verdict here is the first on its query in that process, which also pulls the blocks.",
        ["Feature", "Size", "Command", "Python", "HTTP", "Baseline", "Peak MB"],
        sorted(rows, key=lambda row: list(baselines).index(row[0])),
    )
    yield Table(
        "Baselines", "Timed in Python, in the same run.", ["Feature", "Baseline"], list(baselines.items())
    )
