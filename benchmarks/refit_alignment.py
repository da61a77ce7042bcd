"""Fits the coefficients of the aligner's confidence: `python -m benchmarks.refit_alignment`.

It prints the two lines to put in `subnom_db/engine/match/confidence.py`. None of the public pairs is used.
"""

from itertools import chain

import numpy as np

from subnom_db.engine.align.chains import Sampler
from subnom_db.engine.align.confidence import judge
from subnom_db.engine.kernels.logistic import fit_logistic
from subnom_db.engine.match.joint import JointGraph

from .alignment_cases import Case, sparse_overlaps, varied_cases

SEEDS = range(240)


def outcomes(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vertex that was paired: its terms, whether it is right, and whether it has a true partner.

    A pair counts as right if one that is interchangeable with it is true.
    """
    joint, none = JointGraph(case.first, case.second), np.empty((0, 2), dtype=np.int64)
    found = judge(Sampler(joint, none, none, seed=0))
    have = np.flatnonzero(case.truth >= 0)
    true = joint.renumbered(np.column_stack([have, case.truth[have]]))
    paired = np.flatnonzero(found.partner >= 0)
    keys = [found.classes[pairs] @ [joint.size, 1] for pairs in (np.c_[paired, found.partner[paired]], true)]
    return found.terms[paired], np.isin(*keys), np.isin(paired, true[:, 0])


def main() -> None:
    found = [outcomes(case) for _, case in chain(varied_cases(SEEDS), sparse_overlaps(SEEDS[10:40]))]
    terms, right, has_partner = map(np.concatenate, zip(*found, strict=True))
    # Large cases count for more, but not in proportion.
    weights = np.concatenate([np.full(len(each[1]), (1 + len(each[1])) ** -0.5) for each in found])
    for name, outcome in ("RIGHT", right), ("HAS_PARTNER", has_partner):
        print(name, "=", tuple(fit_logistic(terms, outcome, weights=weights).round(2).tolist()))


if __name__ == "__main__":
    main()
