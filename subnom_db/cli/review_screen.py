"""The review screen, as lines of text."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from ..model.text import counted, for_terminal
from ..model.ties import Tie
from ..model.verdicts import Neighbour, Place, Review, ReviewQuestion

_LABEL_NAMES = ("name", "label", "title", "kind")
_LEAST_ROWS = 3


def screen_lines(
    review: Review, before: Review, heading: str, status: str, width: int, height: int
) -> list[Text]:
    """The question, the ranking with its moves since `before`, and the keys."""
    above = [_line(heading, "dim"), _line(""), *_question(review.question, width, height), _line("")]
    below = [
        _line(""),
        _line(status, "cyan"),
        *map(_line, review.learned),
        _line(_advice(review), "yellow"),
        _keys(review),
    ]
    rows = max(_LEAST_ROWS, height - len(above) - len(below) - 2)
    return [*above, *_ranking(review, before, rows, width), *below]


def _question(question: ReviewQuestion | None, width: int, height: int) -> list[Text]:
    if question is None:
        return [_line("Nothing is left to ask.", "bold")]
    where = f"in {question.block}, rank {question.rank}" if question.block else f"rank {question.rank}"
    lines = [_line(part, "bold") for part in wrap(for_terminal(question.words), width, max_lines=3)]
    if question.vertex is None:
        return [*lines, _line(f"  {where}"), *_beside_example(question, width, height)]
    lines.append(_line(f"  vertex {question.vertex}, {where}"))
    lines += [_line(f"  {text}") for text in _some(question.ties, max(2, height // 6))]
    if question.link:
        lines += [_line(part, "underline") for part in wrap(for_terminal(question.link), width, max_lines=3)]
    shown = {name: value for name, value in question.properties.items() if value != question.link}
    properties = ", ".join(f"{name}: {_value(value)}" for name, value in shown.items())
    neighbours = counted(question.degree, "neighbour") + (" in the block" if question.block else "")
    if question.neighbours:
        neighbours += ": " + ", ".join(map(_neighbour, question.neighbours))
    for text, most in ((properties, 4), (neighbours, 2)):
        parts = wrap(for_terminal(text), max(width - 2, 10), max_lines=most, placeholder=" …")
        lines += [_line("  " + part) for part in parts]
    return lines


def _beside_example(question: ReviewQuestion, width: int, height: int) -> list[Text]:
    """Side by side where the screen is wide enough for both, or else one under the other."""
    most = max(3, height // 2 - 4)
    ours, theirs = (
        ["This case", *_some(question.ties, most)],
        ["The example", *_some(question.example_ties, most)],
    )
    left = max(map(cell_len, map(for_terminal, ours)))
    if not question.example_ties:
        texts = ours
    elif left + max(map(cell_len, theirs)) + 6 <= width:
        pairs = zip_longest(map(for_terminal, ours), theirs, fillvalue="")
        texts = [f"{set_cell_size(one, left)}    {other}" for one, other in pairs]
    else:
        texts = [ours[0], *_some(question.ties, most // 2 + 1)]
        texts += [theirs[0], *_some(question.example_ties, most // 2 + 1)]
    differences = wrap(for_terminal(" ".join(question.differences)), max(width - 2, 10), max_lines=3)
    return [_line(f"  {text}") for text in [*texts, *differences]]


def _some(ties: Sequence[Tie], most: int) -> list[str]:
    words = [tie.words for tie in ties]
    return words if len(words) <= most else [*words[: most - 1], "…"]


def _ranking(review: Review, before: Review, rows: int, width: int) -> list[Text]:
    was = {place.name: place.rank for place in before.top}
    places = review.top[:rows]
    name_width = max(8, min(width - 39, max(cell_len(for_terminal(place.name)) for place in places)))
    kind, value = review.headings
    lines = [_line(f"rank  move  {kind:<{name_width}}  {value:>11}  answer", "bold")]
    for place in places:
        asked = review.question is not None and place.rank == review.question.rank
        answer: str = "confirmed" if place.confirmed else place.answer or ""
        if place.whole and place.yes and place.no:
            answer = ", ".join(f"{reviewer}: {said}" for reviewer, said in place.said)
        cells = f"{place.rank:>4}  {_move(place, was):<4}  {_fitted(place.name, name_width)}"
        style = "reverse" if asked else "green" if place.confirmed else ""
        stated = "" if place.value is None else f"{place.value:.3f}"
        lines.append(_line(f"{cells}  {stated:>11}  {answer}", style))
    return lines


def _move(place: Place, was: Mapping[str, int]) -> str:
    if place.name not in was:
        return "↑"
    change = was[place.name] - place.rank
    return f"↑{change}" if change > 0 else f"↓{-change}" if change else ""


def _advice(review: Review) -> str:
    if review.searching:
        return "Searching again with your answers. You can carry on meanwhile."
    if review.question is None or review.question.worthwhile:
        return ""
    return "More questions are unlikely to help. Press q to finish, or carry on."


def _keys(review: Review) -> Text:
    keys = {"y": "yes", "n": "no", "s": "unsure", "b": "whole block", "t": "note"} if review.question else {}
    if review.vertices or (review.question and review.question.vertex is None):
        keys.pop("b", None)
    keys |= {"u": "undo", "q": "quit"}
    return Text("  ").join(Text.assemble((key, "bold"), " ", meaning) for key, meaning in keys.items())


def _neighbour(neighbour: Neighbour) -> str:
    details = [_value(neighbour.properties[name]) for name in _LABEL_NAMES if name in neighbour.properties][
        :1
    ]
    if neighbour.weight != 1:
        details.append(f"weight {neighbour.weight:g}")
    return f"{neighbour.vertex} ({', '.join(details)})" if details else neighbour.vertex


def _value(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)[:200]


def _fitted(name: str, width: int) -> str:
    """Addresses differ at the end, so it is the start that gets cut."""
    name = for_terminal(name)
    return set_cell_size(name if cell_len(name) <= width else "…" + name[1 - width :], width)


def _line(text: str, style: str = "") -> Text:
    return Text(for_terminal(text), style)
