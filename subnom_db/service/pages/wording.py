"""The pages' words. Block, Δ, vertex and ids are for a details panel, the API and the reference."""

import re
from collections.abc import Sequence

from ...model.address import GIVEN, Address
from ...model.records import GraphRecord, QueryRecord
from ...model.verdicts import Place, Verdict
from ...store.verdicts import subject_key

# From the reference's term to the page's. The pages' script puts messages into these too.
WORDS = {
    **{"vertex": "node", "vertices": "nodes", "edge": "relationship", "edges": "relationships"},
    **{"block": "group", "blocks": "groups", "verdict": "answer", "verdicts": "answers"},
    **{"candidate": "match", "candidates": "matches", "nomination": "match", "nominations": "matches"},
    **{"probability": "chance", "probabilities": "chances", "confidence": "chance"},
}
_BRAIN_WORDS = WORDS | {
    **{"vertex": "neuron", "vertices": "neurons", "edge": "connection", "edges": "connections"},
    **{"block": "region", "blocks": "regions"},
}
_REDDIT_WORDS = WORDS | {
    **{"vertex": "post", "vertices": "posts", "edge": "reply", "edges": "replies"},
    **{"block": "subreddit", "blocks": "subreddits"},
}
# A query or a cleaning run names its hierarchy after its own id.
_MADE_BY = re.compile(r"([qr])[2-9b-df-hj-np-tv-z]{9}")


def words_for(graph: GraphRecord) -> dict[str, str]:
    if graph.kind == "reddit":
        return _REDDIT_WORDS
    levels = graph.hierarchies[GIVEN].level_names if GIVEN in graph.hierarchies else ()
    return _BRAIN_WORDS if "hemisphere" in map(str.casefold, levels) else WORDS


def block_name(address: str) -> str:
    """The last name of an address. An example given as vertices has a label instead, which stays whole."""
    parsed = _parsed(address)
    if parsed is None or not parsed.path:
        return address if parsed is None else place_name(address)
    made_by = _MADE_BY.fullmatch(parsed.hierarchy)
    noun = {"q": "Match", "r": "Community"}[made_by[1]] if made_by else "Group"
    return f"{noun} {parsed.path[-1]}" if parsed.path[-1].isdigit() else parsed.path[-1]


def place_name(address: str) -> str:
    """An address as a trail of names.

    >>> place_name("bnu:left/insula"), place_name("bnu@leiden:3")
    ('bnu › left › insula', 'bnu (leiden) › Group 3')
    """
    parsed = Address.parse(address)
    made_by = _MADE_BY.fullmatch(parsed.hierarchy)
    division = {"q": "matches", "r": "cleaned"}[made_by[1]] if made_by else parsed.hierarchy
    root = parsed.graph if parsed.hierarchy == GIVEN else f"{parsed.graph} ({division})"
    depths = range(1, len(parsed.path) + 1)
    return " › ".join([root, *(block_name(str(parsed.at(parsed.path[:depth]))) for depth in depths)])


def block_place(address: str) -> str:
    parsed = _parsed(address)
    return place_name(str(parsed.at(parsed.path[:-1]))) if parsed and parsed.path else ""


def judgement(place: Place, query: QueryRecord, words: dict[str, str]) -> tuple[str, str]:
    """A tag's tone and words. An answer about one vertex is not one about its whole block."""
    if place.whole or query.layout.of_vertices:
        if place.yes and place.no:
            return "attention", f"Disputed: {place.yes} yes, {place.no} no"
        return (place.answer, place.answer.capitalize()) if place.answer else ("yes", "Confirmed")
    tally = [f"{count} {answer}" for answer, count in (("yes", place.yes), ("no", place.no)) if count]
    said = f"{words['vertices']}: {', '.join(tally) or 'unsure'}"
    return ("yes", f"Confirmed by {said}") if place.confirmed else ("", said.capitalize())


def underneath(verdict: Verdict, history: Sequence[Verdict]) -> Verdict | None:
    """The answer that would count again if this one were undone."""
    gone = {verdict.id, *(each.undoes for each in history)}
    same = (each for each in reversed(history) if subject_key(each) == subject_key(verdict))
    return next((each for each in same if each.undoes is None and each.id not in gone), None)


def _parsed(address: str) -> Address | None:
    try:
        return Address.parse(address)
    except ValueError:
        return None
