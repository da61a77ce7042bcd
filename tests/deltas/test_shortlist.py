from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from benchmarks.shortlist_accuracy import copies_found, random_blocks, returned_share, shortlisted
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.shortlist import Pool, shortlist
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.requests import DeltaSettings


@pytest.mark.parametrize("copies", [200, 201, 450])
def test_exact_copies_all_tie_however_many_there_are(copies):
    upper = np.triu(np.random.default_rng(0).random((10, 10)) < 0.4, 1)
    host = Graph.from_adjacency(sparse.block_diag([upper | upper.T] * (copies + 1)))
    example, *blocks = (Subgraph(host, np.arange(n, n + 10)) for n in range(0, host.n_vertices, 10))
    _, ranking = shortlisted(example, blocks)
    assert ranking.delta.max() < 0.01
    assert ranking.ties.tolist() == [copies] * copies


def test_the_shortlist_keeps_the_top_ten_and_exhaustive_keeps_all():
    blocks = random_blocks(np.full(250, 10), np.full(250, 0.3), np.random.default_rng(1))
    assert returned_share(blocks[:2], blocks) >= 0.95
    pool, delta = Pool.of(blocks), make_delta("default")
    assert len(shortlist(blocks[:1], pool, delta, DeltaSettings(), 10)) < 200
    assert len(shortlist(blocks[:1], pool, delta, DeltaSettings(exhaustive=True), 10)) == 250


def test_a_noisy_copy_is_found_among_alike_blocks():
    blocks = random_blocks(np.full(600, 20), np.full(600, 0.3), np.random.default_rng(3))
    assert copies_found(blocks, 0.05, 3) == "3 of 3"


def test_a_block_that_only_the_surroundings_favour_is_kept():
    brain, _ = mirrored_brain(seed=3)
    columns = {name: np.tile(column, 10) for name, column in brain.properties.items()}
    study = Graph.from_adjacency(
        sparse.block_diag([brain.adjacency] * 10), properties=columns, coordinate_names=brain.coordinate_names
    )
    levels = [np.repeat(np.arange(10), brain.n_vertices), columns["hemisphere"], columns["region"]]
    scans = Hierarchy.from_labels(np.arange(study.n_vertices), levels)
    blocks = [
        block for path in scans.blocks if len(path) == 2 for block in scans.subgraphs_under(study, path)
    ]
    example, pool = blocks[2], Pool.of(blocks)
    namesakes = np.array([block.path[-1] == example.path[-1] for block in blocks])
    misleading = replace(pool, signatures=lambda: pool.signatures() + 9 * namesakes[:, None])
    kept = shortlist([example], misleading, make_delta("default"), DeltaSettings(), 10)
    assert len(kept) < len(blocks) and namesakes[kept].sum() >= 19


def test_among_very_many_blocks_only_the_shortlist_is_read():
    blocks = random_blocks(np.full(5_000, 8), np.full(5_000, 0.4), np.random.default_rng(2))
    pool, described, pulled = Pool.of(blocks), Pool.of(blocks).signatures(), []
    del blocks[0].host.__dict__["adjacency"]
    watched = replace(pool, signatures=lambda: described, pull=lambda at: pulled.extend(at) or pool.pull(at))
    shortlisted(blocks[0], watched)
    assert len(pulled) < 1_500 and "adjacency" not in vars(blocks[0].host)
