"""Cleaning: what nomination gains."""

from collections.abc import Iterator

import numpy as np

from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank_each
from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import Draw, draw
from subnom_db.engine.simulate.models import paper_hsbm
from subnom_db.engine.subsearch.clean import clean_adjacency
from subnom_db.model.arrays import BoolArray
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.requests import DeltaSettings

from .harness import Table

_SEEDS = range(3_000, 3_008)


def run() -> Iterator[Table]:
    yield _nomination()


def _nomination() -> Table:
    kinds = {"beta": 0.9, "hubs": 1, "clique": 1}
    precisions: dict[str, list[list[float]]] = {kind: [] for kind in kinds}
    for seed in _SEEDS:
        clean = draw(paper_hsbm(seed, scale=0.25), seed=seed)
        drawn = {kind: corrupt(clean, 0.15, kind, strength=kinds[kind], seed=seed) for kind in kinds}
        # One seed corrupts the same vertices, whatever they then do.
        oracle = _mean_precision(clean, clean.graph, drawn["beta"].outliers)
        for kind, each in drawn.items():
            found = clean_adjacency(each.graph.adjacency).is_outlier
            before, after = (_mean_precision(clean, each.graph, out) for out in (np.zeros_like(found), found))
            precisions[kind].append([before, after, oracle, found[~each.outliers].mean()])
    rows = []
    for kind, values in precisions.items():
        gains = np.diff(values, axis=1)[:, 0]
        gain = f"{gains.mean():+.2f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.2f}"
        *means, lost = np.mean(values, axis=0).tolist()
        rows.append([kind, *means, gain, f"{lost:.1%}"])
    return Table(
        "Nomination after cleaning",
        "The paper's HSBM at a quarter of its size, 15% of the vertices corrupted, 8 draws. The first three "
        "blocks are the example in turn, the other true blocks are ranked by the default Δ, and those with "
        "the same motif are right. Mean average precision; cleaning has no options. The gain comes with its "
        "standard error over draws.",
        ["Corruption", "Not cleaned", "Cleaned", "True outliers left out", "Gain", "Inliers lost"],
        rows,
    )


def _mean_precision(truth: Draw, graph: Graph, left_out: BoolArray) -> float:
    """A block that is left out whole is never found, and as the example it finds nothing."""
    paths = truth.hierarchy.children()
    kept = {
        path: truth.hierarchy.blocks[path][~left_out[truth.hierarchy.blocks[path]]] for path in [(), *paths]
    }
    blocks = Hierarchy({path: each for path, each in kept.items() if len(each)}).subgraphs_under(graph)
    peers = {
        path: sum(truth.motifs[other] == truth.motifs[path] for other in paths) - 1 for path in paths[:3]
    }
    examples = [block for block in blocks if peers.get(block.path)]
    rankings = rank_each(examples, blocks, make_delta("default", DeltaSettings())) if examples else []
    total = 0.0
    for example, ranking in zip(examples, rankings, strict=True):
        hits = np.array([truth.motifs[blocks[i].path] == truth.motifs[example.path] for i in ranking.order])
        total += (hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / peers[example.path]
    return total / sum(map(bool, peers.values()))
