"""Options and arguments that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..api.query.background import finish
from ..store.connection import Store
from ..store.queries import list_queries
from .completion import complete_address, complete_query

Command = TypeVar("Command", bound=Callable[..., Any])


def open_store() -> Store:
    """The database, closed when the command ends. Nothing connects until it is used."""
    context = click.get_current_context()
    store = context.with_resource(Store())
    context.call_on_close(lambda: finish(store=store))
    return store


def comma_separated(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[str, ...] | None:
    return None if text is None else tuple(name.strip() for name in text.split(",") if name.strip())


def _use_scheduler(context: click.Context, _option: click.Parameter, address: str | None) -> None:
    if address is not None and not context.resilient_parsing:
        from ..parallel import use_scheduler

        context.with_resource(use_scheduler(address))


def address_argument(name: str = "address", **settings: Any) -> Callable[[Command], Command]:
    return click.argument(name, shell_complete=complete_address, **settings)


def query_id(context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    """`last` stands for the newest query."""
    if text != "last" or context.resilient_parsing:
        return text
    with Store() as store:
        for query in list_queries(store, limit=1):
            return query.id
    raise click.BadParameter("there is no query yet.")


query_argument = click.argument("query", callback=query_id, shell_complete=complete_query)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="Fixes whatever is random.",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_use_scheduler,
    help="Divide the work over this Dask cluster.",
)
members_option = click.option("--members", is_flag=True, help="Also list each block's vertex ids.")
discard_option = click.option(
    "--discard-verdicts", is_flag=True, help="Go ahead even if queries with verdicts get removed."
)


def replace_options(command: Command) -> Command:
    """`--replace` and `--discard-verdicts`."""
    replace = click.option(
        "--replace", is_flag=True, help="Replace what has this name, and the queries on it."
    )
    return replace(discard_option(command))
