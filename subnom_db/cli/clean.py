"""`clean` and `runs`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..api.jobs import clean as api
from ..engine.figures import picture_format, save_figure
from ..model.cleaning import CleanRequest
from ..model.errors import InputError
from ..model.runs import RunResult
from ..model.text import for_terminal
from ..store.connection import Store
from .options import address_argument, open_store, scheduler_option
from .output import format_option, print_json, print_rows
from .query_options import request_options
from .terminal import note

_OUTLIERS_SHOWN = 20
_COMMUNITIES_SHOWN = 12
_IDS_SHOWN = 5
_RUN_COLUMNS = ("run", "address", "communities", "outliers", "doubtful", "fit", "cost", "job", "created")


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
@request_options(CleanRequest)
@_plot_option
@scheduler_option
@format_option
def clean(address: str, plot: Path | None, output_format: str, **settings: Any) -> None:
    """Find the outliers of ADDRESS, and fit a block model without them.

    The result is stored as a run, and nothing is deleted. CSV has a row for each vertex.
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
        columns = (*_RUN_COLUMNS, "hierarchy", "vertices", "unplaced", "degree_corrected", "timed_out")
        print_rows(rows, columns, output_format, table_columns=_RUN_COLUMNS)


def _report(store: Store, result: RunResult, plot: Path | None, output_format: str) -> None:
    if output_format == "json":
        print_json(result.as_dict())
    elif output_format == "csv":
        print_rows(
            result.rows(), ("vertex", "community", "outlier", "score", "reason", "doubtful"), output_format
        )
        note(f"{result.cleaning.summary} Run {result.id}.")
    else:
        _print_summary(result)
    if plot is not None:
        save_figure(api.plot_run(store, result.id), plot)


def _print_summary(result: RunResult) -> None:
    run, found = result.run, result.cleaning
    model = "degree-corrected block model" if run.degree_corrected else "block model"
    click.echo(
        f"{found.summary}\n\n"
        f"Run {run.id} on {for_terminal(run.address)} fitted a {model}. Its cost is {found.cost:.3g} "
        f"without the outliers and {found.uncleaned_cost:.3g} with them; "
        f"noise alone gives {found.noise:.3g}.\n"
    )
    # Where nearly every pair is linked, as in a correlation matrix, only the weights say anything.
    if found.weights is not None and found.connectivity.min() > 0.9:
        title, table = "mean weight of a link", found.weights
    else:
        title, table = "chance of a link", found.connectivity
    click.echo(f"The {title} from one community to another:")
    shown = range(min(run.communities, _COMMUNITIES_SHOWN))
    rows = [
        {"community": row, "size": size} | {f"to {to}": f"{table[row, to]:.3g}" for to in shown}
        for row, size in zip(shown, found.sizes.tolist(), strict=False)
    ]
    print_rows(rows, list(rows[0]), "table")
    alone = found.is_outlier & ~found.is_doubtful
    for group in found.groups:
        alone[group.members] = False
    worst = found.outliers[alone[found.outliers]].tolist()
    groups = [{"group": each["reason"], "members": first_few(each["members"])} for each in result.groups]
    singles = [
        {"outlier": result.ids[i], "score": found.scores[i], "reason": found.reasons[i]} for i in worst
    ]
    for outliers in filter(None, (groups, singles)):
        click.echo()
        print_rows(outliers[:_OUTLIERS_SHOWN], list(outliers[0]), "table")
    if result.doubtful:
        click.echo(f"\nLeft out, but may be ordinary: {for_terminal(first_few(result.doubtful))}")
    if groups or len(singles) > _OUTLIERS_SHOWN or run.communities > _COMMUNITIES_SHOWN:
        note(f"\nThe tables are cut short. `subnom runs {run.id} --format json` has everything.")
    note(
        f"\n{run.hierarchy} is the address of the graph without its outliers. Its blocks are the communities."
    )


def first_few(ids: Sequence[str]) -> str:
    more = len(ids) - _IDS_SHOWN
    return ", ".join(ids[:_IDS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
