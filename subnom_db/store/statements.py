"""The files in cypher/, by name."""

from functools import cache
from importlib import import_module
from pathlib import Path

FOLDER = Path(import_module("subnom_db.cypher").__path__[0])


@cache
def statement(name: str) -> str:
    """The text of `cypher/<name>.cypher`."""
    return (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")


def statements_in(area: str) -> list[str]:
    return sorted(f"{area}/{path.stem}" for path in (FOLDER / area).glob("*.cypher"))
