"""How much of a ranking with no cap the shortlist keeps."""

import time
from dataclasses import replace
from itertools import cycle, islice, product

import numpy as np
from scipy import sparse

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.engine.nominate.shortlist import Pool, shortlist
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.requests import DeltaSettings

from .harness import Table
from .planted import as_graph, rewired
from .scoreboard.connectomes import connectome, regions

BLOCKS = 10_000
QUERIES = 3
SEED = 1_000
TOP = 10


def random_blocks(sizes, densities, rng):
    """In a graph with one more edge per two vertices at random."""
    starts = np.r_[0, np.cumsum(sizes)]
    block = np.repeat(np.arange(len(sizes)), rng.poisson(densities * sizes**2 / 2))
    inside = starts[block, None] + rng.integers(sizes[block, None], size=(len(block), 2))
    low, high = np.sort(np.vstack([inside, rng.integers(starts[-1], size=(starts[-1] // 2, 2))]), axis=1).T
    edges = np.column_stack(np.divmod(np.unique((low * starts[-1] + high)[low != high]), starts[-1]))
    whole = Subgraph.whole(as_graph(edges, starts[-1]))
    return [Subgraph(whole.host, members, whole) for members in np.split(whole.members, starts[1:-1])]


def shortlisted(example, candidates, settings=None, top=TOP):
    """The positions of the default Δ's nominations, best first, and its ranking."""
    settings = settings or DeltaSettings()
    pool = candidates if isinstance(candidates, Pool) else Pool.of(candidates)
    delta = make_delta("default", settings)
    kept = shortlist([example], pool, delta, settings, top)
    ranking = rank([example], pool.pull(kept), delta)
    return kept[ranking.order], ranking


def returned_share(examples, blocks, settings=None):
    """Of the top of the ranking with no cap. Blocks that tie in Δ are interchangeable."""
    shares, settings = [], settings or DeltaSettings()
    for example in examples:
        order, ranking = shortlisted(example, blocks, replace(settings, exhaustive=True))
        good = order[ranking.delta <= ranking.delta[TOP - 1] + 1e-9]
        shares.append(np.isin(shortlisted(example, blocks, settings)[0][:TOP], good).mean())
    return float(np.mean(shares))


def copies_found(blocks, noise, trials):
    """Of the examples, each a block with that share of its edges moved, how many get it back first."""
    rng, pool, right = np.random.default_rng(SEED), _stored(blocks), 0
    for number, block in enumerate(blocks[:trials]):
        edges = rewired(np.c_[block.graph.sources, block.graph.targets], noise, rng)
        right += shortlisted(Subgraph.whole(as_graph(edges, block.size)), pool)[0][0] == number
    return f"{right} of {trials}"


def _stored(blocks):
    pool = Pool.of(blocks)
    described, parents = pool.signatures(), pool.parents()
    return replace(pool, signatures=lambda: described, parents=lambda: parents)


def folder_of_scans(count):
    """The regions of BNU1 scans in one graph. Each scan is one of three, less a random tenth of its edges."""
    rng, scans = np.random.default_rng(0), []
    for name in islice(cycle(["A2", "B1", "B2"]), count):
        scan = connectome(name)[0]
        kept = rng.random(scan.n_edges) > 0.1
        scans.append(
            replace(scan, sources=scan.sources[kept], targets=scan.targets[kept], weights=scan.weights[kept])
        )
    columns = {
        name: np.concatenate([scan.properties[name] for scan in scans]) for name in scans[0].properties
    }
    adjacency = sparse.block_diag([scan.adjacency for scan in scans])
    graph = Graph.from_adjacency(adjacency, properties=columns, coordinate_names=tuple("xyz"))
    levels = [np.repeat(np.arange(count), scans[0].n_vertices), columns["hemisphere"], columns["region"]]
    blocks = Hierarchy.from_labels(np.arange(graph.n_vertices), levels)
    return [
        block for path in blocks.blocks if len(path) == 2 for block in blocks.subgraphs_under(graph, path)
    ]


def scan_rows():
    examples = regions("A1", "A1", smallest=1).examples
    for count, coordinates in product((1, 29), (True, False)):
        blocks, settings = folder_of_scans(count), DeltaSettings(use_coordinates=coordinates)
        found = [shortlisted(example, blocks, settings)[0] for example in examples]
        right = sum(blocks[order[0]].path[-1] == e.path[-1] for e, order in zip(examples, found, strict=True))
        share = returned_share(examples[::7], blocks, settings) if count > 1 else ""
        yield [count, "with" if coordinates else "without", len(blocks), f"{right} of {len(examples)}", share]


def query_seconds(count):
    """With the signatures stored, and the graph's index of edges built by an earlier query."""
    blocks = random_blocks(np.full(count, 12), np.full(count, 0.3), np.random.default_rng(SEED))
    pool, times = _stored(blocks), []
    for example in blocks[:6]:
        start = time.process_time()
        shortlisted(example, pool)
        times.append(time.process_time() - start)
    return float(np.mean(times[1:]))


def run():
    rng = np.random.default_rng(SEED)
    kinds = {
        "All alike: 12 vertices, density 0.3": (np.full(BLOCKS, 12), np.full(BLOCKS, 0.3)),
        "10 to 40 vertices": (rng.integers(10, 41, BLOCKS), rng.uniform(0.05, 0.4, BLOCKS)),
    }
    drawn = {name: random_blocks(*shape, rng) for name, shape in kinds.items()}
    yield Table(
        f"Among {BLOCKS:,} random blocks",
        f"For {QUERIES} of the blocks as the example, the share of the exhaustive top {TOP} that the "
        "default returns. Then the example is a block with some of its edges moved, and the block should "
        "come first.",
        ["Blocks", "Returned", "First at 5% moved", "At 10%"],
        [
            [
                name,
                returned_share(blocks[:QUERIES], blocks),
                *(copies_found(blocks, n, 20) for n in (0.05, 0.1)),
            ]
            for name, blocks in drawn.items()
        ],
    )
    yield Table(
        "In a folder of scans",
        "Each left region of one BNU1 scan is sought among all the regions of other scans, which are "
        f"copies of three with a tenth of their edges dropped. The share of the exhaustive top {TOP} is "
        "that of five regions.",
        ["Scans", "Coordinates", "Candidates", "The same region first", "Returned"],
        list(scan_rows()),
    )
    few, many = map(query_seconds, (BLOCKS, 10 * BLOCKS))
    yield Table(
        "Cost",
        "CPU seconds of one query in memory, among blocks of 12 vertices whose signatures are stored.",
        [f"{BLOCKS:,} blocks", f"{10 * BLOCKS:,} blocks", "Ratio"],
        [[few, many, many / few]],
    )
