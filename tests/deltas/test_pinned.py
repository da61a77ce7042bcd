"""Seeded rankings of the default Δ. Switching off or reweighing a kind of evidence changes one of them.

After a refit or a deliberate change, check the scoreboard first, and then pin the new values.
"""

import pytest

from benchmarks.scoreboard import simulations
from subnom_db.engine.deltas.default import DefaultDelta
from subnom_db.engine.nominate.ranking import rank_each

QUERIES = {
    "brain with coordinates": lambda: simulations.brains(2).only(range(6)),
    "brain by edges": lambda: simulations.brains(1).only(range(6)),
    "cell types": lambda: simulations.cell_types(1).only(range(6)),
    "motifs": lambda: simulations.small_motifs(1),
    "noisy copy": lambda: simulations.noisy_copy(1, decoys=6),
    "types": lambda: simulations.marked_copy(0, "types"),
    "feature": lambda: simulations.marked_copy(0, "feature"),
    "key": lambda: simulations.marked_copy(0, "weights"),
}
# For each query: the first candidate of each example, and the first example's best Δ and its evidence.
PINNED = {
    "brain with coordinates": (
        [0, 1, 2, 3, 4, 5],
        0.10,
        "positions, connections, partners, signature, cut, role, amounts",
    ),
    "brain by edges": ([0, 1, 2, 3, 4, 5], 0.20, "connections, partners, signature, cut, role, amounts"),
    "cell types": ([0, 3, 2, 17, 4, 5], 0.23, "connections, partners, signature, cut, role, partner types"),
    "motifs": ([8, 5, 6, 7], 0.09, "signature, cut, block model, graph matching"),
    "noisy copy": ([0], 0.12, "signature, block model"),
    "types": ([0], 0.23, "signature, neighbourhoods"),
    "feature": ([0], 0.05, "signature, features, graph matching"),
    "key": ([0], 0.04, "signature, same vertices"),
}


@pytest.mark.parametrize("name", QUERIES)
def test_a_seeded_ranking_stays_as_it_is(name):
    case, (firsts, delta, kinds) = QUERIES[name](), PINNED[name]
    rankings = rank_each(case.examples, case.candidates, DefaultDelta(case.settings))
    assert [ranking.order[0] for ranking in rankings] == firsts
    assert rankings[0].delta[0] == pytest.approx(delta, abs=0.02)
    assert ", ".join(rankings[0].evidence) == kinds


def test_every_kind_of_evidence_is_pinned():
    pinned = {kind for _, _, kinds in PINNED.values() for kind in kinds.split(", ")}
    assert pinned == {kind.name for kind in DefaultDelta.evidence}
