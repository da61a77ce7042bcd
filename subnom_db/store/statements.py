"""The files in cypher/, by name."""

from functools import cache
from importlib import import_module
from pathlib import Path

FOLDER = Path(import_module("subnom_db.cypher").__path__[0])


@cache
def statement(name: str) -> str:
    """The text of `cypher/<name>.cypher`, or of several files in turn if `name` joins them with +."""
    return "".join((FOLDER / f"{part}.cypher").read_text(encoding="utf-8") for part in name.split("+"))


def statements_in(area: str) -> list[str]:
    return sorted(f"{area}/{path.stem}" for path in (FOLDER / area).glob("*.cypher"))
