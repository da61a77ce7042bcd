"""An alignment under review."""

import numpy as np
import pytest

from benchmarks.alignment_cases import sparse_overlaps
from subnom_db.engine.align.align import align
from subnom_db.engine.review.pairs import Partnered, revised

FIRST = Partnered(np.arange(20), np.full(20, 0.6))
NOBODY = np.zeros(20, dtype=bool)


def only(*vertices):
    return np.isin(np.arange(20), vertices)


def test_an_exchange_goes_to_the_surer_run_unless_an_answer_bears_on_it():
    new = Partnered(np.r_[1, 0, 3, 2, 4:20], np.r_[0.3, 0.3, 0.9, 0.9, np.full(16, 0.7)])
    assert revised(FIRST, new, NOBODY, NOBODY).partners[:4].tolist() == [0, 1, 3, 2]
    now = revised(FIRST, new, NOBODY, only(0))
    assert now.partners[:4].tolist() == [1, 0, 3, 2] and now.confidence[4:] == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("confirmed", "rejected", "is_taken"), [((), (0,), False), ((), (0, 1, 2), True), ((0,), (), True)]
)
def test_a_mirror_image_is_taken_only_if_the_answers_speak_for_it(confirmed, rejected, is_taken):
    mirrored = Partnered(FIRST.partners[::-1], FIRST.confidence)
    assert (revised(FIRST, mirrored, only(*confirmed), only(*rejected)) is mirrored) == is_taken


@pytest.mark.parametrize("seed", [2001, 2002])
def test_right_answers_never_lose_an_alignment_that_was_found(seed):
    ((_, case),) = sparse_overlaps(range(seed, seed + 1))
    first = align(case.first, case.second)
    earlier = np.column_stack([np.arange(case.first.size), first.partners])[first.partners >= 0]
    for count in range(1, 9):
        found = align(case.first, case.second, known=case.known(1)[:count], earlier=earlier)
        assert case.accuracy(found.partners) >= case.accuracy(first.partners) - 0.02
