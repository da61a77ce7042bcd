"""Queries and answers in words."""

import re
from collections.abc import Sequence
from dataclasses import fields

from ...model.address import Address
from ...model.graph import Graph
from ...model.records import Example, QueryRecord
from ...model.requests import QuerySettings
from ...model.text import counted
from ...model.verdicts import Place, Verdict
from ...store.verdicts import subject_key

_NAMED = 3
# A query or a cleaning run names its hierarchy after its own id.
_MADE_BY = re.compile(r"([qr])[2-9b-df-hj-np-tv-z]{9}")
_OPENINGS = {
    "blocks": "More like",
    "vertices": "Counterparts of",
    "members": "Who belongs with",
    "pairs": "Partners for",
}
# The title says these, or they do not change the ranking.
_UNSAID_SETTINGS = ("top", "vertices", "exact", "known")


def block_name(address: str) -> str:
    """The last name of an address. An example given as vertices has a label instead, which stays whole."""
    parsed = _parsed(address)
    if parsed is None or not parsed.path:
        return address
    made_by = _MADE_BY.fullmatch(parsed.hierarchy)
    noun = {"q": "Candidate", "r": "Community"}[made_by[1]] if made_by else "Block"
    return f"{noun} {parsed.path[-1]}" if parsed.path[-1].isdigit() else parsed.path[-1]


def block_place(address: str) -> str:
    parsed = _parsed(address)
    return str(parsed.at(parsed.path[:-1])) if parsed and parsed.path else ""


def named(graph: Graph, vertex: str) -> str:
    return graph.caption_with_type(graph.position_of[vertex])


def title_of(query: QueryRecord) -> str:
    opening = "Occurrences of" if query.settings.exact else _OPENINGS[query.ranks]
    names = _some(list(dict.fromkeys(map(_example_name, query.examples))))
    return f"Where r/{names} went" if query.kind == "track" else f"{opening} {names}"


def setting_of(query: QueryRecord) -> str:
    """What tells two queries of one title apart."""
    first, usual = query.examples[0], QuerySettings()
    origin = "" if first.stands_alone else first.address if first.vertex_ids else block_place(first.address)
    chosen = {
        each.name.replace("_", " "): value
        for each in fields(usual)
        if each.name not in _UNSAID_SETTINGS
        and (value := getattr(query.settings, each.name)) != getattr(usual, each.name)
    }
    settings = [_setting(name, value) for name, value in chosen.items()]
    place = f"From {origin}, in" if origin and (origin,) != query.scopes else "In"
    return " · ".join([f"{place} {_some(query.scopes)}", *settings, query.id])


def judgement(place: Place, query: QueryRecord) -> tuple[str, str]:
    """A tag's tone and words. An answer about one vertex is not one about its whole block."""
    if place.whole or query.ranks != "blocks":
        if place.yes and place.no:
            return "attention", f"Disputed: {place.yes} yes, {place.no} no"
        return (place.answer, place.answer.capitalize()) if place.answer else ("yes", "Confirmed")
    tally = [f"{count} {answer}" for answer, count in (("yes", place.yes), ("no", place.no)) if count]
    said = f"vertices: {', '.join(tally) or 'unsure'}"
    return ("yes", f"Confirmed by {said}") if place.confirmed else ("", said.capitalize())


def underneath(verdict: Verdict, history: Sequence[Verdict]) -> Verdict | None:
    """The answer that would count again if this one were undone."""
    gone = {verdict.id, *(each.undoes for each in history)}
    same = (each for each in reversed(history) if subject_key(each) == subject_key(verdict))
    return next((each for each in same if each.undoes is None and each.id not in gone), None)


def _example_name(example: Example) -> str:
    if example.stands_alone or example.vertex_ids is None:
        return example.label if example.stands_alone else block_name(example.address)
    few = len(example.vertex_ids) <= _NAMED
    count = counted(len(example.vertex_ids), "vertex", "vertices")
    return _some(example.vertex_ids) if few else f"{count} ({', '.join(example.vertex_ids[:_NAMED])}, …)"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


def _setting(name: str, value: object) -> str:
    if name == "grow":
        return "fitted candidates"
    if isinstance(value, bool):
        return name if value else name.replace("use", "without")
    return f"{name.replace('delta', 'compared by')} {_some(value) if isinstance(value, tuple) else value}"


def _parsed(address: str) -> Address | None:
    try:
        return Address.parse(address)
    except ValueError:
        return None
