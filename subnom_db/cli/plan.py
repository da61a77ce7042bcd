"""`plan`."""

from pathlib import Path

import click

from ..engine.figures import picture_format, save_figure
from ..engine.review import theorem
from ..engine.review.heat_maps import heat_maps
from .output import format_option, print_rows

_COLUMNS = (
    "ties",
    "top",
    "p",
    "q",
    "budget",
    "miss",
    "miss_without_review",
    "relative_loss",
    "best_budget",
    "best_miss",
)


def _rates(_context: click.Context, _option: click.Parameter, text: str) -> list[float]:
    try:
        rates = [float(rate) for rate in text.split(",")]
    except ValueError:
        rates = []
    if not rates or not all(0 <= rate <= 1 for rate in rates):
        raise click.BadParameter("give a chance from 0 to 1, such as 0.1, or several with commas between.")
    return rates


@click.command()
@click.option(
    "-c", "--ties", type=click.IntRange(2), required=True, help="Blocks that the Δ cannot tell apart."
)
@click.option("-t", "--budget", type=click.IntRange(0), help="Questions to ask.  [default: the best number]")
@click.option(
    "-h", "--top", type=click.IntRange(1), default=1, show_default=True, help="Length of the list you read."
)
@click.option(
    "-p",
    "--false-no",
    "p",
    metavar="P[,P]",
    default="0",
    callback=_rates,
    help="Chance of a wrong no, 1 − θ.",
)
@click.option(
    "-q", "--false-yes", "q", metavar="Q[,Q]", default="0", callback=_rates, help="Chance of a wrong yes, γ."
)
@click.option("--candidates", type=click.IntRange(2), help="Length of the whole ranking.  [default: long]")
@click.option(
    "--plot", metavar="FILE", type=click.Path(path_type=Path), help="Draw heat maps, as PNG or SVG."
)
@format_option
def plan(
    ties: int,
    budget: int | None,
    top: int,
    p: list[float],
    q: list[float],
    candidates: int | None,
    plot: Path | None,
    output_format: str,
) -> None:
    """The chance that the true block misses the top of the list, by Theorem 2.1.

    The true block is one of c ties, and one vertex of each of the first t is judged under the paper's rule.

    \b
    subnom plan --ties 50 --budget 20 --top 10 -p 0.1 -q 0.1
    subnom plan --ties 50 -p 0.1,0.3 -q 0.1,0.3,0.5 --plot loss.png
    """
    if plot is not None:
        picture_format(plot)
    rows = [
        {
            "ties": ties,
            "top": top,
            "p": no,
            "q": yes,
            **vars(theorem.plan(ties, budget, top, no, yes, candidates)),
        }
        for no in p
        for yes in q
    ]
    if plot is not None:
        save_figure(heat_maps(ties, p, q, candidates), plot)
    print_rows(rows, _COLUMNS, output_format)
