"""`train`."""

import click

from ..api.reddit.network import DEFAULT_STEPS, train_network
from .options import address_argument, comma_separated, open_store, seed_option
from .terminal import note


@click.command()
@click.argument("name")
@address_argument("graph")
@click.option(
    "--periods", callback=comma_separated, metavar="PERIOD,...", help="To learn from.  [default: all]"
)
@click.option(
    "--steps", type=click.IntRange(1), default=DEFAULT_STEPS, show_default=True, help="Of 8 triplets each."
)
@click.option("--replace", is_flag=True, help="Overwrite a network of this name.")
@seed_option
def train(
    name: str, graph: str, periods: tuple[str, ...] | None, steps: int, replace: bool, seed: int
) -> None:
    """Train a Graph Matching Network on the Reddit graph GRAPH, and save it as the Δ called NAME.

    It needs the torch extra.
    """
    summary = train_network(
        open_store(), name, graph, periods=periods or (), steps=steps, seed=seed, replace=replace
    )
    note(f"Saved {name}: {summary}. Use it with `subnom nominate ... --delta {name}`.")
