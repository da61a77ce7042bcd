"""The evidence for a lead, in plain words."""

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.text import listed
from .transition import Transition

_KIND_WORDS = {
    "volume": "overall size",
    "thread sizes": "the sizes of its threads",
    "moderation": "deletions and AutoModerator use",
    "conversation": "how people take turns",
    "regulars": "how much its regulars carry it",
    "reply trees": "the shape of its reply trees",
    "timing": "timing",
    "flair": "flair use",
}
# Log odds that are worth a mention.
_NOTABLE = 0.5
_MOSTLY_NEW = 0.1


def evidence_in_words(transition: Transition, example: int, candidates: IntArray) -> list[list[str]]:
    """Sentences for each candidate."""
    name = f"r/{transition.earlier.names[example]}"
    odds = transition.log_odds(np.array([example]), candidates)
    sentences: list[list[str]] = [[] for _ in candidates]
    agreement = transition.agreement(example, candidates) if "structure" in odds else {}
    for place, (candidate, said) in enumerate(zip(candidates.tolist(), sentences, strict=True)):
        if "members" in odds:
            said.append(_members(transition, example, candidate, name))
        said += _habits({kind: values[place] for kind, values in agreement.items()}, name)
        if "company" in odds and abs(company := odds["company"][0, place]) >= 2 * _NOTABLE:
            places = listed([f"r/{other}" for other in transition.companions_of(candidate)[:3]])
            said.append(
                f"Its members also frequent {places}, {'much like' if company > 0 else 'unlike'} those of "
                f"{name}."
            )
    return sentences


def _members(transition: Transition, example: int, candidate: int, name: str) -> str:
    theirs = transition.later.profiles[candidate].members
    shared = int(np.isin(theirs, transition.earlier.profiles[example].members).sum())
    said = f"{shared:,} of its {len(theirs):,} most active accounts were in {name}"
    known = transition.members.known_share[candidate]
    if known >= _MOSTLY_NEW:
        return f"{said}."
    if not shared:
        return f"Its accounts are {'nearly all' if known else 'all'} new, so they tell nothing."
    return f"{said}, and nearly all the others are new."


def _habits(agreement: dict[str, FloatArray], name: str) -> list[str]:
    strongest = sorted(agreement, key=lambda kind: -abs(agreement[kind]))
    alike = [_KIND_WORDS[kind] for kind in strongest if agreement[kind] >= _NOTABLE][:3]
    unlike = [_KIND_WORDS[kind] for kind in strongest if agreement[kind] <= -_NOTABLE][:3]
    verbs = (("resembles", alike), ("differs from", unlike))
    return [f"It {verb} {name} in {listed(kinds)}." for verb, kinds in verbs if kinds]
