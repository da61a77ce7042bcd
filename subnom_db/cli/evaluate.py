"""`evaluate hsbm` and `evaluate graph`."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..api.measure import evaluate as api
from ..engine.evaluate.curves import plot_curves
from ..engine.evaluate.results import COLUMNS, Evaluation
from ..engine.evaluate.settings import BLOCK_SOURCES, EvaluationSettings
from ..engine.evaluate.tasks import HSBM_TRUTHS
from ..engine.evaluate.trials import evaluate_hsbm
from ..engine.figures import picture_format, save_figure
from ..model.verdicts import RULES
from .completion import complete_address
from .options import comma_separated, open_store, scheduler_option, seed_option
from .output import format_option, print_rows
from .simulate_options import COUNTS, PROBABILITY, scale_option

_COUNT = click.IntRange(1)


def _reports_evaluation(measure: Callable[..., Evaluation]) -> Callable[..., None]:
    """Add the options of `EvaluationSettings`, and print and plot what `measure` returns."""

    @click.option(
        "--delta", "deltas", metavar="NAME", multiple=True, default=["default"], help="Repeat to compare Δs."
    )
    @click.option(
        "--blocks",
        type=click.Choice(BLOCK_SOURCES),
        default="given",
        show_default=True,
        help="The candidates: the true blocks, a partition method's, or ones grown to fit.",
    )
    @click.option("--level", type=_COUNT, default=1, help="How deep to cut an estimated hierarchy.")
    @click.option("--parts", type=_COUNT, help="With --blocks gmm or autogmm: the number of blocks.")
    @click.option("--vertices", is_flag=True, help="Rank vertices instead of blocks.")
    @click.option("--top", type=COUNTS, default="1,5", show_default=True, help="For top-k and the loss.")
    @click.option(
        "--threshold",
        type=click.FloatRange(0, 1, max_open=True),
        default=EvaluationSettings.threshold,
        show_default=True,
        help="A candidate is right within this Jaccard distance of a true block.",
    )
    @click.option(
        "--closest", is_flag=True, help="For ranks, the candidate closest to a true block is right."
    )
    @click.option("--top-vertices", type=_COUNT, help="For the vertex share.  [default: the truth's size]")
    @click.option("--budgets", type=COUNTS, help="Also score simulated reviews with this many questions.")
    @click.option(
        "--rule",
        "rules",
        type=click.Choice(RULES),
        multiple=True,
        default=["bayes"],
        help="Repeat to compare.",
    )
    @click.option("--theta", type=PROBABILITY, default=1.0, show_default=True, help="Chance of a right yes.")
    @click.option("--gamma", type=PROBABILITY, default=0.0, show_default=True, help="Chance of a wrong yes.")
    @click.option("--repeats", type=_COUNT, default=1, show_default=True, help="Reviews of each query.")
    @click.option(
        "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw curves as PNG or SVG."
    )
    @seed_option
    @scheduler_option
    @format_option
    @wraps(measure)
    def command(
        plot: Path | None, budgets: tuple[int, ...] | None, output_format: str, **options: Any
    ) -> None:
        if plot is not None:
            picture_format(plot)
        evaluation = measure(budgets=budgets or (), **options)
        print_rows(evaluation.rows(), COLUMNS, output_format)
        if plot is not None:
            save_figure(plot_curves(evaluation), plot)

    return command


@click.group()
def evaluate() -> None:
    """Measure rankings against a known truth, with 95% intervals, beside chance and size alone."""


@evaluate.command()
@click.option("--trials", type=_COUNT, default=20, show_default=True, help="How many graphs to draw.")
@click.option(
    "--truth",
    type=click.Choice(HSBM_TRUTHS),
    default="motif",
    show_default=True,
    help="Every block of the example's motif, or block 9 alone.",
)
@scale_option
@_reports_evaluation
def hsbm(trials: int, truth: str, scale: float, **settings: Any) -> Evaluation:
    """On draws of the paper's HSBM, with block 1 as the example. Needs no database.

    \b
    subnom evaluate hsbm --blocks default --trials 50
    """
    return evaluate_hsbm(trials, EvaluationSettings(**settings), truth=truth, scale=scale)


@evaluate.command()
@click.option(
    "--each",
    "parents",
    metavar="PARENT",
    required=True,
    multiple=True,
    shell_complete=complete_address,
    help="Holds the examples.",
)
@click.option(
    "--in",
    "scopes",
    metavar="SCOPE",
    required=True,
    multiple=True,
    shell_complete=complete_address,
    help="Holds the true matches.",
)
@click.option(
    "--pairs",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table with the columns example and match.  [default: equal names]",
)
@click.option("--min-size", type=_COUNT, default=1, help="Skip pairs in which a block has fewer vertices.")
@click.option(
    "--features", metavar="COL,COL", default="", callback=comma_separated, help="Properties to compare."
)
@click.option("--coords/--no-coords", "use_coordinates", default=True, help="Let the Δ use coordinates.")
@click.option("--append-coords", "append_coordinates", is_flag=True, help="Partition with coordinates too.")
@_reports_evaluation
def graph(parents: tuple[str, ...], scopes: tuple[str, ...], **settings: Any) -> Evaluation:
    """On stored graphs: each block under PARENT should find its match under SCOPE.

    Repeat --each and --in to pool several scans. No query is stored.

    \b
    subnom evaluate graph --each bnu:left --in bnu:right --min-size 10
    """
    return api.evaluate(open_store(), parents, scopes, **settings)
