"""The options of the questions: their settings, which come from their requests, and their examples."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import click
from click.core import ParameterSource

from ..model.requests import Setting, settings_of
from .options import Command, comma_separated


def request_options(request: type) -> Callable[[Command], Command]:
    """An option for each setting that `request` takes."""

    def decorate(command: Command) -> Command:
        for setting in reversed(settings_of(request)):
            command = _option(setting)(command)
        return command

    return decorate


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were typed, so that asking again keeps a stored query's other settings."""
    source_of = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source_of(name) != ParameterSource.DEFAULT}


def _option(setting: Setting) -> Callable[[Command], Command]:
    flag = setting.flag or "--" + setting.name.replace("_", "-")
    details: dict[str, Any] = {"default": setting.default, "show_default": True}
    if setting.type is bool:
        details = {"default": setting.default, "is_flag": True}
    elif setting.type in (int, int | None):
        details["type"] = click.IntRange(*setting.bounds or ())
    elif setting.type == int | Literal["all"]:
        details |= {"type": str, "callback": _number_or_all}
    elif setting.metavar == "ID":
        # An id can hold a comma.
        details = {"multiple": True}
    elif setting.type in (tuple[str, ...], tuple[str, ...] | None):
        details = {"callback": comma_separated}
    elif setting.type == tuple[tuple[str, str], ...]:
        details = {"type": click.Path(path_type=Path)}
    elif setting.type == float | None:
        details["type"] = click.FloatRange(*setting.bounds) if setting.bounds else float
    elif setting.type == bool | None:
        details, flag = {"default": None}, setting.flag or f"{flag}/--no-{flag[2:]}"
    elif choices := _words_of(setting.type):
        details["type"] = click.Choice(choices)
    return click.option(*flag.split(), setting.name, metavar=setting.metavar, help=setting.help, **details)


def _words_of(kind: Any) -> list[str]:
    """Those of a `Literal`, which may be part of a union."""
    return [kind] if isinstance(kind, str) else [word for part in get_args(kind) for word in _words_of(part)]


def _number_or_all(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise click.BadParameter("give a number from 1, or 'all'.")
    return text if text == "all" else int(text)


def example_options(command: Command) -> Command:
    """`--cypher`, `--vertex-ids` and `--from`."""
    cypher = click.option("--cypher", help="Read-only Cypher that returns the example's vertices, or blocks.")
    vertex_ids = click.option(
        "--vertex-ids",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
        callback=_ids_in,
        help="A list or table of the example's vertex ids; - for standard input.",
    )
    from_graph = click.option(
        "--from", "from_graph", metavar="GRAPH", help="The graph of those ids.  [default: the scope's]"
    )
    return cypher(vertex_ids(from_graph(command)))


def _ids_in(context: click.Context, _option: click.Parameter, path: str | None) -> list[str] | None:
    if path is None or context.resilient_parsing:
        return None
    from ..loaders.small_tables import read_vertex_ids

    return read_vertex_ids(path)
