from itertools import islice

import numpy as np
import pytest
from scipy import sparse

from subnom_db.api.query.nominate import nominate
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.reddit.network import train_network
from subnom_db.engine.reddit import quotient
from subnom_db.engine.reddit.paper_graph import block_graph
from subnom_db.model.errors import ConflictError, InputError
from subnom_db.model.graph import Subgraph
from subnom_db.model.packed import pack_arrays
from subnom_db.store.models import delete_model

pytest.importorskip("torch")

from subnom_db.engine.reddit.network import NetworkDelta


def small(records):
    kept = records[np.isin(records["thread"], np.unique(records["thread"])[:5])]
    return Subgraph.whole(block_graph(("p", "s"), kept))


@pytest.fixture(scope="module")
def blocks(invented):
    return [
        [small(found[name]) for found in invented.values()] for name in ("teatalk", "fernfans", "pondlife")
    ]


def test_merging_twins_and_batching_change_no_distance(blocks):
    def unmerged(block):
        edges = sparse.coo_array(block.graph.adjacency, dtype=np.float32)
        return quotient.Quotient(np.ones(block.size, dtype=np.float32), edges.T, edges)

    network, example, candidates = NetworkDelta(), blocks[0][0], blocks[1]
    merged = [network.describe(block) for block in (example, *candidates)]
    assert len(merged[0].counts) < example.size
    one_by_one = [network.compare([unmerged(example)], [unmerged(block)]).delta[0, 0] for block in candidates]
    assert network.compare(merged[:1], merged[1:]).delta[0] == pytest.approx(one_by_one, abs=1e-5)


def test_training_lowers_the_loss_and_survives_saving(blocks):
    network = NetworkDelta(seed=1)
    graphs = [[network.describe(block) for block in row[:2]] for row in blocks]
    losses = list(islice(network.train(graphs), 12))
    assert np.mean(losses[-4:]) < np.mean(losses[:4])
    loaded = NetworkDelta.from_bytes(network.to_bytes())
    assert np.array_equal(
        loaded.compare(graphs[0], graphs[1]).delta, network.compare(graphs[0], graphs[1]).delta
    )
    with pytest.raises(InputError, match="Train it again"):
        NetworkDelta.from_bytes(pack_arrays({"other": np.zeros(3)}))


def test_a_large_graph_is_cut_to_whole_threads(blocks, monkeypatch):
    monkeypatch.setattr(quotient, "NETWORK_VERTICES", 12)
    assert 1 < quotient.reduce_graph(blocks[1][0].graph, 5, 0).counts.sum() <= 12


def test_train_save_and_nominate(store, name, dumps):
    load_reddit(store, name, dumps[:4], period="month", subreddits=["teatalk", "fernfans"], native=False)
    train_network(store, name, name, steps=1)
    with pytest.raises(ConflictError):
        train_network(store, name, name, steps=1)
    result = nominate(store, f"{name}:2024-01/teatalk", f"{name}:2024-01", delta=name)
    assert "Network" in result.query.used
    assert [row.block for row in result.nominations] == [f"{name}:2024-01/fernfans"]
    delete_model(store, name)
