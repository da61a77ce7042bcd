"""Text that is nearly the same: the cosine of TF-IDF vectors of character 2- and 3-grams.

Cohen, Ravikumar and Fienberg (2003) compare such measures for names. This one forgives typing errors, case,
accents and the order of words, and a rare part counts for more than a common one. Only texts that share a
rare n-gram are compared, which record linkage calls blocking, so the work grows with the texts and not their
pairs.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ..limits import TEXT_CHARACTERS, TEXT_COMPARISONS, TEXT_COMPARISONS_EACH
from .matrices import unit_rows

# Texts are compared this many at a time, to bound memory.
_BATCH = 2_000


def text_vectors(texts: Sequence[str], lengths: tuple[int, int] = (2, 3)) -> Sparse:
    """A row of length 1 for each text, or of zeros for a blank one. Inner products are similarities.

    >>> rows = text_vectors(["James Kang", "kang, jamse", "Olivia Reid"])
    >>> (rows @ rows.T).toarray()[0].round(1)
    array([1. , 0.4, 0. ], dtype=float32)
    """
    from sklearn.feature_extraction.text import HashingVectorizer

    # Of a long text, the beginning is enough to recognise it by.
    counts = HashingVectorizer(
        analyzer="char_wb", ngram_range=lengths, strip_accents="unicode", alternate_sign=False, norm=None
    ).transform([text[:TEXT_CHARACTERS] for text in texts] or [""])
    _, grams, holders = np.unique(counts.indices, return_inverse=True, return_counts=True)
    rarity = 1 + np.log((1 + len(texts)) / (1 + holders))
    weighted = (counts.data * rarity[grams], grams, counts.indptr[: len(texts) + 1])
    found: Sparse = unit_rows(sparse.csr_array(weighted, (len(texts), len(holders))))
    return found


def nearest_texts(ours: Sequence[str], theirs: Sequence[str], count: int) -> tuple[IntArray, FloatArray]:
    """(ours, count) twice: the positions of the most similar of `theirs`, or -1, and their similarities.

    >>> nearest_texts(["jon smith", "ann lee"], ["Anne Lee", "John Smith", "Bo Wu"], 1)[0].tolist()
    [[1], [0]]
    """
    texts, split = [*ours, *theirs], len(ours)
    vectors = text_vectors(texts)
    # Among many texts no short n-gram is rare, so longer ones find the candidates too.
    keys = sparse.hstack([vectors, text_vectors(texts, (5, 5))], format="csr")
    meetings = np.prod([np.bincount(side.indices, minlength=keys.shape[1]) for side in _cut(keys, split)], 0)
    by_rarity = np.argsort(meetings, kind="stable")
    affordable = np.cumsum(meetings[by_rarity]) <= TEXT_COMPARISONS + TEXT_COMPARISONS_EACH * len(texts)
    our_keys, their_keys = _cut(keys[:, by_rarity[affordable]], split)
    holders = sparse.csr_array(their_keys.T)

    nearest, similarity = np.full((split, count), -1), np.zeros((split, count), dtype=np.float32)
    for start in range(0, split, _BATCH):
        met = sparse.coo_array(our_keys[start : start + _BATCH] @ holders)
        shortlist = _best_of_rows(met.row, met.data, 3 * count)[0]
        rows, columns = met.row[shortlist] + start, met.col[shortlist]
        exact = vectors[rows].multiply(vectors[columns + split]).sum(axis=1)
        best, places = _best_of_rows(rows, exact, count)
        nearest[rows[best], places], similarity[rows[best], places] = columns[best], exact[best]
    return nearest, similarity


def _cut(rows: Sparse, split: int) -> tuple[Sparse, Sparse]:
    return rows[:split], rows[split:]


def _best_of_rows(rows: IntArray, values: FloatArray, count: int) -> tuple[IntArray, IntArray]:
    """The entries that hold each row's `count` largest values, which lie in [0, 2], and their ranks."""
    order = np.argsort(3.0 * rows - values, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    return order[ranks < count], ranks[ranks < count]
