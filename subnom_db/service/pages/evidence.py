"""A nomination's evidence in plain words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray
from ...model.results import Nomination

# Each Δ names its own kinds of evidence. One that is not here keeps its name.
KIND_WORDS = {
    "positions": "position",
    "connections": "pattern of connections",
    "partners": "whom it is tied to",
    "partner types": "the types that it is tied to",
    "role": "size and ties",
    "signature": "overall shape",
    "graph matching": "wiring in detail",
    "block model": "inner groups",
    "cut": "how it is cut off from its surroundings",
    "neighbourhoods": "neighbourhoods",
    "same vertices": "shared vertices",
    "fit": "fit to the example",
    "features": "properties",
    "degrees": "how evenly it is connected",
    "weights": "weights",
    "amounts": "weights or amounts",
    "structure": "posting habits",
    "company": "members’ other subreddits",
    "co-membership": "members’ other subreddits",
    "members": "shared members",
}
_BEST, _GOOD, _PLAIN, _POOR = (
    "Closest of all",
    "Closer than most",
    "Ordinary",
    "Further than most",
)
# The share of rivals that it beats, less the share that beat it.
_NOTABLE = 0.4


def evidence_in_words(shown: Sequence[Nomination], among: Sequence[Nomination]) -> list[list[str]]:
    """Sentences for each of `shown`. Kinds have no common scale, so each is judged against the rivals."""
    kinds = {kind: None for each in shown for kind in each.evidence}
    rivals = {
        kind: np.array([each.evidence[kind] for each in among if kind in each.evidence]) for kind in kinds
    }
    return [_sentences(nomination, rivals) for nomination in shown]


def _sentences(nomination: Nomination, rivals: dict[str, FloatArray]) -> list[str]:
    kinds_by_opening = defaultdict(list)
    for kind, own in nomination.evidence.items():
        values = rivals[kind]
        closer, further = np.mean(values < own), np.mean(values > own)
        if closer or further:
            lead = (further - closer) * len(values) / max(1, len(values) - 1)
            opening = _GOOD if lead >= _NOTABLE else _POOR if lead <= -_NOTABLE else _PLAIN
            alone_in_front = np.sum(values <= own) == 1 and not closer
            kinds_by_opening[_BEST if alone_in_front else opening].append(KIND_WORDS.get(kind, kind))
    openings = [opening for opening in (_BEST, _GOOD, _PLAIN, _POOR) if opening in kinds_by_opening]
    return [f"{opening}: {', '.join(kinds_by_opening[opening])}." for opening in openings]
