"""`learn`, `deltas` and `models`."""

from pathlib import Path

import click

from ..api.measure import learn as api
from ..model.text import counted
from .options import comma_separated, open_store, scheduler_option, seed_option
from .output import format_option, print_rows
from .terminal import note


@click.command()
@click.argument("name")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, metavar="EXAMPLE MATCH", help="Two addresses. Repeat it."
)
@click.option(
    "--features", metavar="COL,COL", default="", callback=comma_separated, help="Properties that may help."
)
@click.option("--coords/--no-coords", "use_coordinates", default=True, help="Use coordinates where present.")
@click.option("--replace", is_flag=True, help="Replace the learned Δ that has this name.")
@seed_option
@scheduler_option
@format_option
def learn(
    name: str,
    file: Path | None,
    pairs: tuple[tuple[str, str], ...],
    features: tuple[str, ...],
    use_coordinates: bool,
    replace: bool,
    seed: int,
    output_format: str,
) -> None:
    """Fit a Δ from pairs of blocks that are known to match, and save it for `--delta NAME`.

    FILE is a table of addresses with the columns example and match.
    """
    if file is None and not pairs:
        raise click.UsageError("Give a FILE of pairs, or --pair.")
    known = [*pairs, *(api.read_pairs(file) if file else ())]
    learning = api.learn(
        open_store(),
        name,
        known,
        features=features,
        use_coordinates=use_coordinates,
        seed=seed,
        replace=replace,
    )
    note(
        f"Saved {name}, from {counted(learning.examples, 'example')}. In cross-validation it ranks a match "
        f"first for {learning.first:.0%} of them; the default Δ does for {learning.first_by_default:.0%}."
    )
    rows = [{"evidence": kind, "weight": weight} for kind, weight in learning.model.weights.items()]
    print_rows(rows, ["evidence", "weight"], output_format)


@click.command()
@format_option
def deltas(output_format: str) -> None:
    """List the names that --delta takes."""
    print_rows(map(vars, api.deltas(open_store())), ["name", "summary"], output_format)


@click.group(invoke_without_command=True)
@format_option
@click.pass_context
def models(context: click.Context, output_format: str) -> None:
    """List learned Δs and trained networks."""
    if context.invoked_subcommand is None:
        print_rows(map(vars, api.models(open_store())), ["name", "kind", "created", "summary"], output_format)


@models.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a model. Queries that used it keep their rankings."""
    api.remove_model(open_store(), name)
    note(f"Removed {name}.")
