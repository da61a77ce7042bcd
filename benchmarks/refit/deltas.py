"""Refits the default Δ on the whole scoreboard: the trust in alignments, the weights and the probability."""

from ..scoreboard.fit import fit
from ..scoreboard.records import all_records


def refit() -> dict[str, dict[str, float]]:
    return fit(all_records())
