"""`simulate corrupted`."""

from dataclasses import replace

import click

from ..engine.simulate.corruption import CORRUPTIONS, corrupt
from ..engine.simulate.draw import Draw, draw
from ..engine.simulate.models import planted
from .simulate_options import COUNTS, PROBABILITY, delivers_draw


@click.command(context_settings={"show_default": True})
@delivers_draw
@click.option("--sizes", type=COUNTS, default="100,100", help="The vertices of each block.")
@click.option("--within", type=PROBABILITY, default=0.65, help="The chance of an edge in a block.")
@click.option("--between", type=PROBABILITY, default=0.35, help="And between two blocks.")
@click.option(
    "--outliers",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    metavar="FRACTION",
    help="The fraction of vertices to corrupt.",
)
@click.option("--corruption", type=click.Choice(CORRUPTIONS), default="beta", help="What outliers do.")
@click.option(
    "--strength",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="Lower is milder, for beta, clique and hubs.",
)
def corrupted(
    sizes: tuple[int, ...],
    within: float,
    between: float,
    outliers: float,
    corruption: str,
    strength: float,
    seed: int,
) -> Draw:
    """A block model with outliers, which have the vertex property `corrupted`."""
    clean = draw(planted(sizes, within, between), seed=seed)
    return replace(clean, graph=corrupt(clean, outliers, corruption, strength=strength, seed=seed).graph)
