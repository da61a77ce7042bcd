"""`simulate` and its models."""

import click

from ..engine.simulate import models
from ..engine.simulate.draw import Draw, draw
from .simulate_corrupted import corrupted
from .simulate_options import COUNTS, PROBABILITIES, PROBABILITY, delivers_draw, scale_option

_WITHIN, _BETWEEN = 0.3, 0.05
_directed_option = click.option("--directed", is_flag=True, help="Draw each direction of an edge by itself.")


@click.group()
def simulate() -> None:
    """Draw a graph from a block model, and store it with its true blocks or write it to files."""


@simulate.command()
@click.option(
    "--sizes", type=COUNTS, default="100,100", show_default=True, help="The vertices of each block."
)
@click.option("--within", type=PROBABILITY, help=f"The chance of an edge in a block.  [default: {_WITHIN}]")
@click.option("--between", type=PROBABILITY, help=f"And between two blocks.  [default: {_BETWEEN}]")
@click.option("--connectivity", type=PROBABILITIES, help="In place of those two: a K × K matrix, row by row.")
@_directed_option
@delivers_draw
def sbm(
    sizes: tuple[int, ...],
    within: float | None,
    between: float | None,
    connectivity: tuple[float, ...] | None,
    directed: bool,
    seed: int,
) -> Draw:
    """A stochastic block model.

    \b
    subnom simulate sbm two --sizes 100,200 --connectivity 0.6,0.3,0.3,0.5
    """
    if connectivity is None:
        chances = (_WITHIN if within is None else within, _BETWEEN if between is None else between)
        return draw(models.planted(sizes, *chances), directed=directed, seed=seed)
    if within is not None or between is not None:
        raise click.UsageError("Give either --connectivity, or --within and --between.")
    count = len(sizes)
    if len(connectivity) != count**2:
        raise click.UsageError(f"With {count} --sizes, --connectivity needs {count**2} numbers, row by row.")
    rows = [connectivity[start : start + count] for start in range(0, count**2, count)]
    return draw(models.sbm(sizes, rows), directed=directed, seed=seed)


@simulate.command()
@click.option("--branching", type=COUNTS, default="4,3", show_default=True, help="Children at each level.")
@click.option(
    "--size", type=click.IntRange(1), default=30, show_default=True, help="The vertices of a smallest block."
)
@click.option(
    "--probabilities",
    type=PROBABILITIES,
    default="0.005,0.08,0.5",
    show_default=True,
    help="The chance of an edge across the top level, across each next one, and inside a smallest block.",
)
@_directed_option
@delivers_draw
def hsbm(
    branching: tuple[int, ...], size: int, probabilities: tuple[float, ...], directed: bool, seed: int
) -> Draw:
    """A hierarchical stochastic block model of any depth."""
    return draw(models.hsbm(branching, size, probabilities), directed=directed, seed=seed)


@simulate.command()
@click.option("--blocks", type=click.IntRange(2), default=16, show_default=True, help="At the top level.")
@click.option("--motifs", type=click.IntRange(1), default=3, show_default=True, help="That blocks follow.")
@scale_option
@delivers_draw
def paper(blocks: int, motifs: int, scale: float, seed: int) -> Draw:
    """The paper's HSBM (section 3.1.1), in which blocks 1 and 9 share a motif."""
    return draw(models.paper_hsbm(seed, blocks=blocks, motifs=motifs, scale=scale), seed=seed)


simulate.add_command(corrupted)
