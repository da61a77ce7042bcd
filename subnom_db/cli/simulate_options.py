"""What the `simulate` commands share: lists of numbers, and where a draw goes."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..api.measure.simulate import simulate, write_draw
from ..engine.simulate.draw import Draw
from .options import open_store, replace_options, seed_option
from .output import format_option, print_rows
from .terminal import note


# ParamType takes a type argument only in recent versions of click.
class Numbers(click.ParamType):  # type: ignore[type-arg]
    """Numbers of one type, between commas."""

    def __init__(self, each: click.IntRange | click.FloatRange) -> None:
        self.each, self.name = each, "N,N"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[Any, ...]:
        parts: list[Any] = value.split(",") if isinstance(value, str) else value
        return tuple(self.each.convert(part, param, ctx) for part in parts)


COUNTS = Numbers(click.IntRange(1))
PROBABILITY = click.FloatRange(0, 1)
PROBABILITIES = Numbers(PROBABILITY)

scale_option = click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiplies the blocks' sizes.",
)


def delivers_draw(make: Callable[..., Draw]) -> Callable[..., None]:
    """Turn a function from its own options and `seed` to a draw into a command that stores or writes it."""

    @click.argument("name", required=False)
    @click.option(
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        help="In place of NAME: write the graph to this file, such as edges.csv.",
    )
    @replace_options
    @seed_option
    @format_option
    @wraps(make)
    def command(
        name: str | None,
        output: Path | None,
        replace: bool,
        discard_verdicts: bool,
        output_format: str,
        **options: Any,
    ) -> None:
        if (name is None) == (output is None):
            raise click.UsageError("Give either a NAME to store the graph under, or --output FILE.")
        drawn = make(**options)
        if output is not None:
            note(f"Wrote {' and '.join(map(str, write_draw(drawn, output, replace=replace)))}.")
        elif name is not None:
            simulate(open_store(), name, drawn, replace=replace, discard_verdicts=discard_verdicts)
        row = {
            "name": name or str(output),
            "vertices": drawn.graph.n_vertices,
            "edges": drawn.graph.n_edges,
            "directed": drawn.graph.directed,
            "blocks": len(drawn.hierarchy.children()),
            "depth": drawn.hierarchy.depth,
        }
        print_rows([row], list(row), output_format)

    return command
