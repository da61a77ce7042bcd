"""Refits the default Δ on the whole scoreboard: the trust in alignments, the weights and the probability."""

from ..scoreboard.fit import fit_without


def refit() -> dict[str, dict[str, float]]:
    return fit_without(None)
