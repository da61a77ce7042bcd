"""`partition`."""

from dataclasses import asdict
from typing import Any

import click

from ..api.catalog import listing as catalog
from ..api.loading import partition as api
from ..engine.partition.estimate import METHODS
from ..model.address import Address
from .options import (
    address_argument,
    comma_separated,
    open_store,
    replace_options,
    scheduler_option,
    seed_option,
)
from .output import format_option, print_rows


@click.command()
@address_argument()
@click.option("--name", required=True, metavar="HIERARCHY", help="Store the blocks as GRAPH@HIERARCHY.")
@click.option("--method", type=click.Choice(METHODS), default="default", show_default=True)
@click.option("--depth", type=click.IntRange(1), help="At most this many levels.  [default: by method]")
@click.option(
    "--min-size", type=click.IntRange(2), default=10, show_default=True, help="Smaller blocks are not split."
)
@click.option("--parts", type=click.IntRange(1), help="gmm, autogmm: top-level blocks.  [default: by BIC]")
@click.option("--dimensions", type=click.IntRange(1), help="gmm, autogmm: to embed in.  [default: by elbow]")
@click.option(
    "--features",
    metavar="COL,COL",
    default="",
    callback=comma_separated,
    help="Vertex properties to use too.",
)
@click.option("--coords", "coordinates", is_flag=True, help="Use the vertices' coordinates too.")
@click.option("--without-outliers", metavar="RUN", help="Leave out the outliers of a cleaning run.")
@replace_options
@seed_option
@scheduler_option
@format_option
def partition(address: str, name: str, output_format: str, **settings: Any) -> None:
    """Estimate nested blocks of the graph or block at ADDRESS, and list the top level.

    The default method finds the number of blocks and of levels itself. leiden is plain hierarchical
    Leiden, gmm the paper's spectral embedding with Gaussian mixtures, and autogmm graspologic's version.

    \b
    subnom partition bnu:right --name found
    subnom nominate bnu:left/precuneus_cortex --in bnu@found --level all
    """
    store = open_store()
    api.partition(store, address, name, **settings)
    blocks = catalog.blocks(store, Address(Address.parse(address).graph, name))
    print_rows(map(asdict, blocks), ("block", "size", "children"), output_format)
