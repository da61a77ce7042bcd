"""Messages from below name a setting as Python does, in backticks. Here it becomes the command's flag."""

import re
from collections.abc import Iterator

import click

_SETTING = re.compile(r"`(\w+)(?:=([^`]+))?`")


def with_flags(message: str) -> str:
    """`replace` as --replace, `layout=edges` as --layout edges, and `directed=False` as --undirected."""
    context = click.get_current_context(silent=True)
    if context is None or "`" not in message:
        return message
    root = context.find_root()
    assert isinstance(root.command, click.Group)
    command = root.command.get_command(root, root.invoked_subcommand or "")
    options = {option.name: option for option in _options(command)}

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in options:
            return match[0]
        option = options[name]
        if option.is_flag:
            return (option.secondary_opts if value == "False" and option.secondary_opts else option.opts)[0]
        return f"{option.opts[0]} {value}" if value else option.opts[0]

    return _SETTING.sub(flag, message)


def _options(command: click.Command | None) -> Iterator[click.Option]:
    if command is not None:
        yield from (parameter for parameter in command.params if isinstance(parameter, click.Option))
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _options(subcommand)
