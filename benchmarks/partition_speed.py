"""Estimated hierarchies and repeated motifs: speed."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.metrics import adjusted_rand_score

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.engine.partition.estimate import estimate_hierarchy, labels_at
from subnom_db.engine.simulate.draw import Draw, draw
from subnom_db.engine.simulate.models import paper_hsbm, planted
from subnom_db.model.arrays import groups
from subnom_db.model.graph import Subgraph

from .harness import Table, seconds

SEED = 2027
DRAWS = 3
MATCHED = 3
PEER_VERTICES = 10_000


def run() -> Iterator[Table]:
    _nominate(draw(paper_hsbm(SEED, scale=0.3), seed=SEED))
    yield _whole_job()
    yield _growth()
    if find_spec("networkit"):
        yield _beside_plm()


def _nominate(drawn: Draw) -> None:
    found = estimate_hierarchy(Subgraph.whole(drawn.graph))
    example = drawn.hierarchy.subgraph(drawn.graph, ("1",))
    rank([example], found.subgraphs_under(drawn.graph), make_delta("default"))


def _whole_job() -> Table:
    rows = []
    for seed in range(SEED, SEED + DRAWS):
        drawn = draw(paper_hsbm(seed), seed=seed)
        ours, theirs = seconds(partial(_nominate, drawn)), _graspologic_seconds(drawn)
        rows.append([drawn.graph.n_vertices, drawn.graph.n_edges, ours, theirs, theirs / ours])
    return Table(
        "Partition, Δ and rank on the paper's HSBM",
        "In memory, with the default partition and Δ, after a warm-up on a small graph. graspologic embeds, "
        "fits a mixture and runs `graph_match`. It is spared its searches, being told the 16 dimensions and "
        f"the 16 blocks. `graph_match` is timed on {MATCHED} blocks spread over the sizes, and scaled to 15.",
        ["Vertices", "Edges", "subnom-db (s)", "graspologic (s)", "Times faster"],
        rows,
    )


def _graspologic_seconds(drawn: Draw) -> float:
    from graspologic.cluster import GaussianCluster
    from graspologic.embed import AdjacencySpectralEmbed
    from graspologic.match import graph_match

    adjacency, labels = drawn.graph.adjacency, np.zeros(drawn.graph.n_vertices, dtype=np.int64)

    def cluster() -> None:
        positions = AdjacencySpectralEmbed(16, svd_seed=SEED).fit_transform(adjacency)
        labels[:] = GaussianCluster(16, 16, covariance_type="full", random_state=SEED).fit_predict(positions)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        clustering = seconds(cluster)
        example = drawn.hierarchy.subgraph(drawn.graph, ("1",)).graph.adjacency.toarray()
        step = 15 // MATCHED
        blocks = sorted(groups(labels), key=len)[step // 2 :: step]
        sample = [adjacency[block][:, block].toarray() for block in blocks]
        matching = seconds(lambda: [graph_match(example, block, rng=SEED) for block in sample])
    return clustering + matching * 15 / len(sample)


def _processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _growth() -> Table:
    from graspologic.partition import hierarchical_leiden

    rows = []
    for size in (10_000, 100_000):
        graph = draw(planted([100] * (size // 100), 0.16, 4 / size), seed=SEED).graph
        ours = _processor_seconds(partial(estimate_hierarchy, Subgraph.whole(graph)))
        peer = partial(hierarchical_leiden, graph.adjacency, random_seed=SEED)
        rows.append(
            [size, graph.n_edges, ours, _processor_seconds(peer) if size <= PEER_VERTICES else "not run"]
        )
    return Table(
        "Growth with size",
        "Processor seconds on blocks of 100 vertices, mean degree 20. The default method beside "
        "graspologic's `hierarchical_leiden`, both with default settings.",
        ["Vertices", "Edges", "subnom-db (s)", "graspologic (s)"],
        rows,
    )


def _beside_plm() -> Table:
    import networkit

    networkit.setNumberOfThreads(1)
    # Large enough to reach, and so to load, every compiled loop.
    estimate_hierarchy(Subgraph.whole(draw(planted([100] * 200, 0.16, 0.0002), seed=SEED).graph))
    rows = []
    for size in (20_000, 200_000):
        drawn = draw(planted([100] * (size // 100), 0.16, 4 / size), seed=SEED + 1)
        graph, theirs = drawn.graph, networkit.Graph(size)
        theirs.addEdges((graph.sources.astype(np.uint64), graph.targets.astype(np.uint64)))
        start = time.process_time()
        labels = networkit.community.PLM(theirs, gamma=20).run().getPartition().getVector()
        middle = time.process_time()
        found = labels_at(estimate_hierarchy(Subgraph.whole(graph)), 1, size)
        ours, plm = time.process_time() - middle, middle - start
        indices = [adjusted_rand_score(drawn.labels(), each) for each in (found, labels)]
        rows.append([size, graph.n_edges, ours, plm, ours / plm, *indices])
    return Table(
        "Beside NetworKit",
        "Processor seconds on blocks of 100 vertices, mean degree 20, and the adjusted Rand index. PLM is "
        "given its graph ready built and a resolution that suits these blocks (20). The default method "
        "starts from the list of edges, and also tests each block for further levels. Needs `networkit`.",
        ["Vertices", "Edges", "subnom-db (s)", "PLM (s)", "Ratio", "subnom-db's index", "PLM's index"],
        rows,
    )
