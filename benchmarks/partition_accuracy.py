"""Estimated hierarchies and repeated motifs: accuracy."""

from collections.abc import Iterator

import numpy as np

from subnom_db.engine.evaluate.settings import EvaluationSettings
from subnom_db.engine.evaluate.trials import evaluate_hsbm, rand_index
from subnom_db.engine.partition.estimate import cut_at, estimate_hierarchy
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import hsbm, paper_hsbm, planted, sbm
from subnom_db.loaders.graphs import read_graph
from subnom_db.model.graph import Subgraph
from subnom_db.model.reading import ReadOptions

from .harness import DATA, Table

SEED = 2027
DRAWS = 50
METHODS = ("default", "leiden", "gmm")
MODELS = {
    "The paper's HSBM at half scale": paper_hsbm(SEED, scale=0.5),
    "HSBM of 5 × 3 × 4 blocks of 40": hsbm([5, 3, 4], 40, [0.001, 0.008, 0.05, 0.45]),
    "200 blocks of 25": planted([25] * 200, 0.4, 0.0008),
    "Blocks of 20 to 800": planted([800, 400, 80, 40, 20], 0.3, 0.01),
    "Sparse: 8 blocks of 500, mean degree 9": planted([500] * 8, 0.014, 0.0006),
    "Two sides that link across": sbm([200, 120], [[0.03, 0.25], [0.25, 0.06]]),
}
CONNECTOMES = {
    "BNU1 subject B, scan 2": "bnu1/subjB_scan2_",
    "ds01876": "ds01876/G1_",
    "hcp": "hcp/100307_",
    "larva": "larva/",
    "Witvliet's worm 8": "celegans/witvliet_8_",
}


def run() -> Iterator[Table]:
    yield _motifs()
    yield _methods()


def _methods() -> Table:
    return Table(
        "Partition methods",
        "Adjusted Rand index against the true top-level blocks, and in brackets that of the best level. "
        "Default settings; one draw of each model, none of which was tuned on. The truth of a connectome is "
        "the regions of its left hemisphere. The default's thresholds were chosen while looking at "
        "football, polbooks, polblogs and one hemisphere each of ds01876, hcp, larva and other BNU1 and "
        "worm scans, so those rows may flatter it.",
        ["Graph", "True blocks", *METHODS],
        [
            [name, len(truth), *(_agreement(scope, truth, method) for method in METHODS)]
            for name, scope, truth in _labelled_scopes()
        ],
    )


def _motifs() -> Table:
    settings = EvaluationSettings(deltas=("default", "blockmodel", "spectral"), blocks="default", seed=SEED)
    evaluation = evaluate_hsbm(DRAWS, settings)
    rand = np.mean(evaluation.rand_indices)
    return Table(
        "The paper's HSBM, with the hierarchy estimated",
        f"{DRAWS} draws that were not tuned on (`subnom evaluate hsbm --blocks default --trials {DRAWS} "
        f"--seed {SEED}`). The default partition, not told the number of blocks, has a mean adjusted Rand "
        f"index of {rand:.4f} at the top level (lowest {min(evaluation.rand_indices):.4f}). The example is "
        "block 1, and the right answers are the other blocks of its motif. `spectral` is Method 1.",
        ["Δ", "Mean average precision", "95% interval", "First is right"],
        [
            [scheme, mean, f"{low:.3f} to {high:.3f}", evaluation.estimate(scheme, "top 1").mean]
            for scheme in evaluation.outcomes
            for mean, low, high in [evaluation.estimate(scheme, "average precision")]
        ],
    )


def _labelled_scopes() -> Iterator[tuple[str, Subgraph, list[Subgraph]]]:
    for name, model in MODELS.items():
        drawn = draw(model, seed=SEED)
        yield name, Subgraph.whole(drawn.graph), drawn.hierarchy.subgraphs_under(drawn.graph)
    if not DATA.is_dir():
        return
    for name in ("football", "polbooks", "polblogs"):
        read = read_graph(DATA / "graphs" / f"{name}.gml", ReadOptions(levels=("value",)))
        yield name, Subgraph.whole(read.graph), read.hierarchy.subgraphs_under(read.graph)
    for name, prefix in CONNECTOMES.items():
        edges, nodes = (DATA / "connectomes" / f"{prefix}{table}.csv" for table in ("edges", "nodes"))
        read = read_graph(edges, ReadOptions(nodes=nodes, connectome=True))
        regions = read.hierarchy.subgraphs_under(read.graph, ("left",))
        yield name, read.hierarchy.subgraph(read.graph, ("left",)), regions


def _agreement(scope: Subgraph, truth: list[Subgraph], method: str) -> str:
    found = estimate_hierarchy(scope, method)
    indices = [
        rand_index(truth, [Subgraph(scope.host, found.blocks[path]) for path in cut_at(found, level)])
        for level in range(1, found.depth + 1)
    ]
    return f"{indices[0]:.2f} ({max(indices):.2f})"
