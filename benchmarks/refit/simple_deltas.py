"""Refits the probabilities of the Δs that give none of their own."""

import numpy as np

from subnom_db.engine.calibration.probability import ANY_DELTA, delta_terms
from subnom_db.engine.deltas.protocol import same_blocks
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import compare_blocks

from ..scoreboard.connectomes import regions
from ..scoreboard.fit import fit_named, is_favourable, rows_at
from ..scoreboard.simulations import motifs, noisy_copy, small_motifs
from ..scoreboard.tasks import cached

OTHER_DELTAS = ("spectral", "matching", "blockmodel", "signature", "size")


def refit() -> dict[str, dict[str, float]]:
    """A model for each built-in Δ that gives no probability, and one of them all for any other."""
    cases = [*map(noisy_copy, range(30)), *map(small_motifs, range(5)), *(motifs(n, 0.2) for n in range(2))]
    cases += [regions("A1", "A2", ("left", "left")).cut_out(), regions("cook", "witvliet7").cut_out()]
    samples = {name: [] for name in OTHER_DELTAS}
    for name, sample in samples.items():
        delta = make_delta(name)
        compared = cached(
            name, lambda d=delta: [compare_blocks(c.examples, c.candidates, d).delta for c in cases]
        )
        for case, values in zip(cases, compared, strict=True):
            sample += _nominations(case, values)
    samples[ANY_DELTA] = [each for sample in samples.values() for each in sample]
    return {
        f"delta {name}": fit_named(*map(list, zip(*sample, strict=True)), is_favourable)
        for name, sample in samples.items()
    }


def _nominations(case, delta):
    """With all the candidates, without the matches, and with a match or another candidate alone."""
    right, listed = case.truth > 0, ~same_blocks(case.examples, case.candidates)
    alone = [np.eye(right.shape[1], dtype=bool)[each.argmax(axis=1)] for each in (right, listed & ~right)]
    sizes = np.array([example.size for example in case.examples])
    for eligible, weight in (listed, 1), (listed & ~right, 0.35), (alone[0], 1), (alone[1], 3):
        rows = rows_at(delta_terms(delta, eligible, sizes), np.nonzero(eligible), delta.shape)
        yield from ((row, outcome, weight) for row, outcome in zip(rows, right[eligible], strict=True))
