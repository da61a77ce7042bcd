"""A match that draws itself in a notebook."""

from collections.abc import Callable
from html import escape

from ...model.graph import Subgraph
from ...model.html import html_picture
from ...model.records import Example
from ...model.results import Nomination
from ...model.shapes import title_of


def drawing(examples: list[Example], pull_example: Callable[[Example], Subgraph], row: Nomination) -> str:
    """HTML that shows `row` beside its example, laid out alike, with how they differ."""
    from ...engine.explain.pairing import Pairing
    from ...engine.explain.picture import draw_pairing
    from ...engine.figures import figure_svg

    example = next((each for each in examples if each.label == row.example), examples[0])
    pairing = Pairing.given(pull_example(example), row.subgraph, row.mapping or {}, "the search")
    titles = title_of(pairing.example.graph), title_of(row.subgraph.graph)
    chance = "" if row.probability is None else f", with a chance of {row.probability:.0%}"
    heading = f"The example, and match {row.rank}{chance}"
    picture = html_picture(figure_svg(draw_pairing(pairing, titles, heading)), f"{heading}: {titles[1]}")
    return picture + "".join(f"<p>{escape(sentence)}</p>" for sentence in row.differences or ())
