"""A million vertices, and 100,000 candidates."""

import numpy as np

from subnom_db import Graph, Subgraph, connect
from subnom_db.api.sources.stored import open_source
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.model.address import GIVEN
from subnom_db.model.arrays import object_array
from subnom_db.store.blocks import block_key

from .generated import write_blocks_graph
from .harness import SUBNOM, Table, command_cost, scratch_home, seconds

BLOCK_SIZE = 10
QUERIES = 10
SAMPLED_BLOCKS = 200
ONE_BLOCK = """
MATCH (block:SubnomBlock {key: $key})<-[:SUBNOM_IN]-(a)
OPTIONAL MATCH (a)-[e:SUBNOM_EDGE]->(b)-[:SUBNOM_IN]->(block)
RETURN a.id, b.id, e.weight
"""


def pull_and_compare(db, example, key):
    with db.session() as session:
        rows = session.run(ONE_BLOCK, key=key).values()
    ids = {vertex: place for place, vertex in enumerate(dict.fromkeys(row[0] for row in rows))}
    edges = np.array([(ids[a], ids[b], weight) for a, b, weight in rows if b is not None]).reshape(-1, 3)
    graph = Graph(object_array(list(ids)), edges[:, 0].astype(int), edges[:, 1].astype(int), edges[:, 2])
    return rank([example], [Subgraph.whole(graph)], make_delta("default"))


def candidates_row(db, name, blocks):
    chosen = np.random.default_rng(1).choice(blocks, QUERIES + SAMPLED_BLOCKS, replace=False).tolist()
    examples = [f"{name}:{block}" for block in chosen[:QUERIES]]
    query = float(np.median([seconds(lambda e=example: db.nominate(e, name)) for example in examples]))

    source = open_source(db, name)
    (example,) = source.blocks(GIVEN, [(str(chosen[0]),)], surroundings=False)
    keys = [block_key(source.record.key, (str(block),)) for block in chosen[QUERIES:]]
    each = seconds(lambda: [pull_and_compare(db, example, key) for key in keys]) / len(keys) * blocks
    return [blocks, query, each, each / query]


def run():
    sizes, candidates = [], []
    for blocks in (10_000, 100_000):
        with scratch_home() as home, connect() as db:
            edges, nodes = write_blocks_graph(home, blocks, BLOCK_SIZE)
            db.graphs()
            steps = [
                command_cost(SUBNOM, "load", "graph", "g", edges, "--nodes", nodes, "--levels", "block"),
                command_cost(SUBNOM, "partition", "g", "--name", "found"),
                command_cost(SUBNOM, "nominate", "g:7", "--in", "g@found", "--level", "all"),
            ]
            graph = db.graphs()[0]
            sizes.append([graph.vertices, graph.edges, *(f"{s:.1f} s, {mb:,.0f} MB" for s, mb in steps)])
            candidates.append(candidates_row(db, "g", blocks))
    yield Table(
        "Load, partition and query",
        "Through the command line, with defaults, on a server that has just started. Memory is the command's "
        "peak; the private server's heap is capped at 4 GB and its page cache at 2 GB.",
        ["Vertices", "Edges", "`load graph`", "`partition`", "`nominate` in the estimated blocks"],
        sizes,
    )
    yield Table(
        "A default query over many stored blocks",
        f"The same graphs, with blocks of about {BLOCK_SIZE} vertices. The median of {QUERIES} queries in "
        "Python, stored ranking included, of which only the first pulls the graph. "
        "The baseline pulls each block by Cypher and compares it, "
        f"extrapolated from {SAMPLED_BLOCKS}.",
        ["Candidates", "Query, s", "Pulling each, s", "Times faster"],
        candidates,
    )
