"""`clean` and `runs`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..api.jobs import clean as api
from ..engine.figures import picture_format, save_figure
from ..model.cleaning import BOUND_ASSUMPTIONS, MAX_COMMUNITIES, MAX_STARTS, METHODS
from ..model.errors import InputError
from ..model.runs import RunResult
from ..model.text import counted, for_terminal
from ..store.connection import Store
from .options import Command, address_argument, open_store, scheduler_option, seed_option
from .output import format_option, print_json, print_rows
from .terminal import note

_OUTLIERS_SHOWN = 20
_COMMUNITIES_SHOWN = 12
_RUN_COLUMNS = ("run", "address", "communities", "outliers", "cost", "job", "created")

_SETTINGS: list[Callable[[Any], Any]] = [
    click.option(
        "--communities",
        type=click.IntRange(1, MAX_COMMUNITIES),
        metavar="K",
        help="How many communities.  [default: from the data]",
    ),
    click.option(
        "--outliers",
        type=click.FloatRange(0, 0.5),
        metavar="FRACTION",
        help="The fraction of vertices to leave out.  [default: from the data]",
    ),
    click.option(
        "--degree-correction/--no-degree-correction",
        default=None,
        help="Let degrees vary within a community, so that hubs are no outliers.  [default: from the data]",
    ),
    click.option(
        "--method",
        type=click.Choice(METHODS),
        default="default",
        help="The default search, or a slower or cruder baseline.",
    ),
    click.option("--starts", type=click.IntRange(1, MAX_STARTS), help="The most starts of the search."),
    click.option(
        "--time-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop searching then, and keep the best result so far.",
    ),
    seed_option,
]


def cleaning_options(command: Command) -> Command:
    """One option for each field of `CleanSettings`."""
    for option in reversed(_SETTINGS):
        command = option(command)
    return command


def _check_picture(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        try:
            picture_format(path)
        except InputError as error:
            raise click.BadParameter(str(error)) from None
        if not path.parent.is_dir():
            raise click.BadParameter(f"There is no folder {path.parent}.")
    return path


_plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_check_picture,
    help="Draw the search and the reordered matrix in this .png or .svg file.",
)


@click.command()
@address_argument()
@cleaning_options
@_plot_option
@scheduler_option
@format_option
def clean(address: str, plot: Path | None, output_format: str, **settings: Any) -> None:
    """Find the outliers of ADDRESS, and fit a block model without them.

    The result is stored as a run, and nothing is deleted. Weights and direction are ignored.
    CSV has a row for each vertex.
    """
    store = open_store()
    _report(store, api.clean(store, address, **settings), plot, output_format)


@click.command()
@click.argument("run", required=False)
@click.option("--graph", help="List only this graph's runs.")
@_plot_option
@format_option
def runs(run: str | None, graph: str | None, plot: Path | None, output_format: str) -> None:
    """List cleaning runs, newest first, or show RUN as `clean` did."""
    store = open_store()
    if run is not None:
        _report(store, api.show_run(store, run), plot, output_format)
    elif plot is not None:
        raise click.UsageError("--plot needs a RUN.")
    else:
        rows = [
            asdict(each) | {"run": each.id, "hierarchy": each.hierarchy} for each in api.runs(store, graph)
        ]
        columns = (*_RUN_COLUMNS, "hierarchy", "vertices", "degree_corrected", "timed_out")
        print_rows(rows, columns, output_format, table_columns=_RUN_COLUMNS)


def _report(store: Store, result: RunResult, plot: Path | None, output_format: str) -> None:
    if output_format == "json":
        print_json(result.as_dict())
    elif output_format == "csv":
        print_rows(result.rows(), ("vertex", "community", "outlier", "score", "reason"), output_format)
        note(f"Run {result.id}.")
    else:
        _print_summary(result)
    if plot is not None:
        save_figure(api.plot_run(store, result.id), plot)


def _print_summary(result: RunResult) -> None:
    run, found = result.run, result.cleaning
    model = "degree-corrected block model" if run.degree_corrected else "block model"
    outliers, communities = (
        counted(run.outliers, "outlier"),
        counted(run.communities, "community", "communities"),
    )
    click.echo(
        f"Run {run.id} on {for_terminal(run.address)}: {outliers} among {run.vertices:,} vertices.\n"
        f"A {model} with {communities} has cost {found.cost:.3f} and bound {found.bound:.3g}.\n"
        f"The cost was {found.uncleaned_cost:.3g} before cleaning; noise alone gives {found.noise:.3g}.\n"
    )
    shown = range(min(run.communities, _COMMUNITIES_SHOWN))
    rows = [
        {"community": row, "size": size} | {f"to {to}": f"{found.connectivity[row, to]:.3g}" for to in shown}
        for row, size in zip(shown, found.sizes.tolist(), strict=False)
    ]
    print_rows(rows, list(rows[0]), "table")
    if run.outliers:
        click.echo()
        worst = found.outliers[:_OUTLIERS_SHOWN].tolist()
        rows = [
            {"outlier": result.ids[i], "score": found.scores[i], "reason": found.reasons[i]} for i in worst
        ]
        print_rows(rows, list(rows[0]), "table")
    if run.outliers > _OUTLIERS_SHOWN or run.communities > _COMMUNITIES_SHOWN:
        note(f"\nThe tables are cut short. `subnom runs {run.id} --format json` has everything.")
    note(f"\nThe bound: {BOUND_ASSUMPTIONS}")
    note(f"The communities are the blocks of {run.hierarchy}.")
    note(f"`nominate` and `partition` leave the outliers out with --without-outliers {run.id}.")
