"""`demo`."""

import click

from ..api.loading import demo as samples
from ..engine.reddit.invent import RENAMED
from .catalog import print_results
from .options import open_store
from .output import format_option
from .terminal import note


@click.command()
@click.argument("which", type=click.Choice(["made-up", "mouse"]), default="made-up")
@format_option
def demo(which: str, output_format: str) -> None:
    """Load sample graphs, whose names start with demo, and run a first query.

    `mouse` is a real connectome, and needs the graspologic extra.
    """
    result = (samples.demo_mouse if which == "mouse" else samples.demo)(open_store())
    print_results([result], output_format)
    steps = [f"explain {result.id}", f"review {result.id}", "serve"]
    if which != "mouse":
        steps += [f"nominate {samples.CASE} --in {samples.BANK} --top 6"]
        steps += [f"track {samples.REDDIT} {RENAMED}", f"clean {samples.CORRUPTED}"]
    note("\nTry next:" + "".join(f"\n  subnom {step}" for step in steps))
