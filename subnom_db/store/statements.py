"""The files in cypher/, by name."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

FOLDER = Path(import_module("subnom_db.cypher").__path__[0])


class Filled(str):
    """A statement's text, which can be given wherever its name can."""


def statement(name: str) -> str:
    """The text of `cypher/<name>.cypher`, or of several files in turn if `name` joins them with +."""
    return name if isinstance(name, Filled) else "".join(map(_read, name.split("+")))


def filled(name: str, **markers: str) -> Filled:
    """A statement with Cypher in place of each /*MARKER*/. Pass a user's names through `quoted` first."""
    return Filled(re.sub(r"/\*([A-Z]+)\*/", lambda marker: markers[marker[1].lower()], statement(name)))


def quoted(name: str) -> str:
    """A label or property name as Cypher, whatever it holds."""
    # Neo4j would turn the escape for a backtick into a closing one, so backslashes are escaped themselves.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


@cache
def _read(name: str) -> str:
    """With the statement of that name in place of each /*area/name*/."""
    text = (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")
    return re.sub(r"/\*(\w+/\w+)\*/", lambda included: _read(included[1]), text)


def statements_in(area: str) -> list[str]:
    return sorted(f"{area}/{path.stem}" for path in (FOLDER / area).glob("*.cypher"))
