"""Every feature through the command line, Python and HTTP, at three sizes."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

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
CRIME = "(:Person)-[:KNOWS]->(:Person)-[:PARTY_TO]->(:Crime)"
IMPORTS = "import neo4j, numpy, scipy.sparse"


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
            rows = "MATCH (a:SubnomVertex {graph: $g})-[e:SUBNOM_EDGE]->(b) RETURN a.id, b.id, e.weight"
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
    if scale < SCALES[-1]:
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
            triangle = (
                "MATCH (a:SubnomVertex {graph: $g})-[:SUBNOM_EDGE]-(b)-[:SUBNOM_EDGE]-(c)-[:SUBNOM_EDGE]-(a) "
            )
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


def real_queries(db, folder):
    """For each: a name, the command, the same in Python, and over HTTP."""
    scan = DATA / "connectomes" / "bnu1" / "subjB_scan1"
    db.load_connectome("bnu", f"{scan}_edges.csv", nodes=f"{scan}_nodes.csv")
    db.load_graph("pole", DATA / "typed" / "pole.zip")
    db.load_graph("email", DATA / "groups" / "email" / "edges.csv")
    for side in "ab":
        db.load_graph(side, DATA / "pairs" / "voles" / f"{side}.csv")
    db.load_reddit("college", sorted((DATA / "reddit" / "college").iterdir()), period="month", native=False)

    example, scope = "bnu:left/precuneus_cortex", "bnu:right"
    flags = {"": {}, "--no-coords": {"use_coordinates": False}, "--grow": {"grow": True}}
    for flag, chosen in (flags | {"--vertices": {"vertices": True}}).items():
        yield (
            f"nominate {flag}, BNU1".replace(" ,", ","),
            ["nominate", example, "--in", scope, *flag.split()],
            partial(db.nominate, example, scope, **chosen),
            ("POST", "/api/queries", {"examples": [example], "scope": scope, **chosen}),
        )
    for flag in ("", "--exact"):
        yield (
            f"nominate --pattern {flag}, pole".replace(" ,", ","),
            ["nominate", "--pattern", CRIME, "--in", "pole", *flag.split()],
            partial(db.nominate, CRIME, "pole", exact=bool(flag)),
            ("POST", "/api/queries", {"pattern": CRIME, "scope": "pole", "exact": bool(flag)}),
        )
    few = db.graph("email").ids[:5].tolist()
    (folder / "few.txt").write_text("\n".join(few))
    yield (
        "expand, email",
        ["expand", "--vertex-ids", folder / "few.txt", "--in", "email"],
        partial(db.expand, few, "email"),
        ("POST", "/api/queries/expand", {"vertex_ids": few, "scope": "email"}),
    )
    pair = ("POST", "/api/queries/align", {"first": "a", "second": "b"})
    yield "align, voles", ["align", "a", "b"], partial(db.align, "a", "b"), pair
    name = max(db.blocks(db.blocks("college")[0].block), key=lambda each: each.size).block.rpartition("/")[2]
    track = ("GET", "/api/track", {"graph": "college", "subreddit": name})
    yield "track, college", ["track", "college", name], partial(db.track, "college", name), track
    result = db.nominate(example, scope)
    query, best, path = result.id, result[0].block, f"/api/queries/{result.id}"
    yield "explain", ["explain", query], partial(db.explain, query), ("GET", f"{path}/explanation", {})
    yield "show", ["show", query], partial(db.show, query), ("GET", f"{path}/nominations", {})
    yield (
        "verdict",
        ["verdict", query, best, "yes"],
        partial(db.verdict, query, best, "no"),
        ("POST", f"{path}/verdicts", {"block": best, "answer": "yes"}),
    )


def real_table(db, http, folder):
    def best(*command):
        return min(command_cost(*command)[0] for _ in range(3))

    # With pandas hidden, as where only the core is installed; the driver would import it.
    floor = best(sys.executable, "-c", f"import sys; sys.modules['pandas'] = None; {IMPORTS}")
    rows = []
    for name, command, python, request in real_queries(db, folder):
        whole, own = best(SUBNOM, *command), seconds(python, 2)
        rows.append([name, whole, own, seconds(partial(over_http, http, *request), 2), (whole - own) / floor])
    return Table(
        "Real graphs, and the cost of starting",
        "Seconds with the server up, the best of several runs. Python and the service have then pulled and "
        "indexed the graph, which a command does each time. *Start* is what the command takes beyond Python, "
        f"as a multiple of the {floor:.2f} s of `python -c '{IMPORTS}'`.",
        ["Query", "Command", "Python", "HTTP", "Start"],
        rows,
    )


def run():
    rows, baselines = [], {}
    with (
        scratch_home() as home,
        connect() as db,
        service() as url,
        client(url, db.add_token("timer", same_person=True)) as http,
    ):
        if DATA.is_dir():
            yield real_table(db, http, home)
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
    yield Table(
        "Features",
        "Seconds for one run with defaults, storing the result included. Size 1 is 500 vertices and 5,000 "
        "edges in 10 blocks, or 12,000 dump lines. Memory is the command's peak. Loading, "
        "partitioning and export are not timed over HTTP. `align` takes minutes at size 100, where "
        "the two sides are unrelated, and is left out. Each area's own page compares it with its "
        "best peer. A verdict here is the first on its query in that process, which also pulls the blocks.",
        ["Feature", "Size", "Command", "Python", "HTTP", "Baseline", "Peak MB"],
        sorted(rows, key=lambda row: list(baselines).index(row[0])),
    )
    yield Table(
        "Baselines", "Timed in Python, in the same run.", ["Feature", "Baseline"], list(baselines.items())
    )
